package terminal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"salve/internal/status"
)

// spoken returns all that a console writes during speak.
func spoken(t *testing.T, speak func(*Console)) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	c := New(nil, file)
	speak(c)
	c.Settle()
	text, err := os.ReadFile(file.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestMessagesAreInert(t *testing.T) {
	const hostile = "\x1b[2J\u009b\u202e\n"
	got := spoken(t, func(c *Console) {
		c.Warn(hostile)
		c.Fail(status.WithHint(fmt.Errorf("%s", hostile), "%s", hostile))
	})
	const shown = ` \x1b[2J\u009b\u202e ` + "\n"
	if want := "salve: warning:" + shown + "salve: error:" + shown + "salve: hint:" + shown; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWarningsAreSaidOnceAndCapped(t *testing.T) {
	flood := func(c *Console) {
		for i := range 200 {
			c.Warn(fmt.Sprint("warning ", i/2))
		}
	}
	got := spoken(t, flood)
	if strings.Count(got, "\n") != maxWarnings+1 || !strings.Contains(got, fmt.Sprintf("and %d more", 100-maxWarnings)) {
		t.Errorf("got:\n%s", got)
	}
	got = spoken(t, func(c *Console) { c.Verbose = true; flood(c) })
	if n := strings.Count(got, "\n"); n != 100 {
		t.Errorf("got %d verbose lines, want 100", n)
	}
}

func TestWarningSurvivesARunningBar(t *testing.T) {
	got := spoken(t, func(c *Console) {
		c.progress.enabled = true
		running := c.Begin("Reading", 10, status.Items)
		c.progress.draw(running.(*task))
		running.Add(5)
		c.Warn("midway")
	})
	if !strings.Contains(got, "salve: warning: midway\n") {
		t.Errorf("got %q", got)
	}
}
