package secret

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

var marked = regexp.MustCompile(`«[^»]*»`)

func readCases(t testing.TB) map[string][]string {
	data, err := os.ReadFile("testdata/cases.txtar")
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string][]string{}
	for _, section := range strings.Split(string(data), "\n-- ")[1:] {
		method, body, _ := strings.Cut(section, " --\n")
		cases[method] = strings.Split(body, "\n\n")
	}
	return cases
}

func unmarked(text string) string { return strings.NewReplacer("«", "", "»", "").Replace(text) }

func TestSecretsAreWithheldAndAllElseStays(t *testing.T) {
	var m *Masker
	cases := readCases(t)
	for method, mask := range map[string]func(string) string{"Source": m.Source, "Settings": m.Settings, "Output": m.Output} {
		if len(cases[method]) == 0 {
			t.Errorf("%s has no cases", method)
		}
		for _, text := range cases[method] {
			for _, text := range []string{text, strings.ReplaceAll(text+"\n", "\n", "\r\n")} {
				want := marked.ReplaceAllString(text, Withheld)
				if got := mask(unmarked(text)); got != want {
					t.Errorf("%s gives\n%s\nwant\n%s", method, got, want)
					break
				} else if again := mask(got); again != got {
					t.Errorf("%s changes its own result to\n%s", method, again)
					break
				}
			}
		}
	}
}

func TestValuesFromTheEnvironment(t *testing.T) {
	m := New([]string{
		"GITHUB_TOKEN=plainlettersonly", "DB_PASS=hunter2", "STRIPE_KEY=a8Xk29dLq0Zp", "DATABASE_URL=postgres://app:p%40ss-word@db/x",
		"SMTP_PASSWORD= a\"b c/d \n", "TLS_PRIVATE_KEY=first-line-1\nsecond-line-2",
		"POSTGRES_PASSWORD=postgres", "API_KEY=none", "PWD=/srv/my app", "SSH_AUTH_SOCK=/tmp/agent.1", "TOKEN_FILE=token.txt",
		"USE_TOKEN=true", "HOME=/home/someone", "EMPTY_SECRET=", "=",
	}).Learn("SESSION_SECRET=from-dot-env\nMODE=careful-1\n")
	for _, text := range []string{
		"got «plainlettersonly», «hunter2» and «a8Xk29dLq0Zp»", "«p@ss-word» or «p%40ss-word»", `«a"b c/d» «a\"b c/d» «a%22b+c%2Fd»`,
		"«second-line-2»", "«from-dot-env» careful-1",
		"import postgres, none from /srv/my app /tmp/agent.1 token.txt true /home/someone",
	} {
		if got, want := m.Known(unmarked(text)), marked.ReplaceAllString(text, Withheld); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		if got := m.Known(base64.StdEncoding.EncodeToString([]byte(user + "plainlettersonly"))); !strings.Contains(got, Withheld) {
			t.Errorf("the login of %s is readable in %s", user, got)
		}
	}
}

func TestAMaskedErrorKeepsItsCause(t *testing.T) {
	var m *Masker
	err := m.Error(fmt.Errorf("DB_PASS=opensesame failed: %w", fs.ErrClosed))
	if !errors.Is(err, fs.ErrClosed) || strings.Contains(err.Error(), "sesame") || m.Error(nil) != nil {
		t.Errorf("got %v", err)
	}
}

func FuzzLinesStayInPlace(f *testing.F) {
	for _, cases := range readCases(f) {
		f.Add(unmarked(strings.Join(cases, "\n")))
	}
	f.Fuzz(func(t *testing.T, text string) {
		m := New([]string{"TOKEN=" + text[:len(text)/8]})
		for _, masked := range []string{m.Source(text), m.Settings(text), m.Output(text)} {
			if strings.Count(masked, "\n") != strings.Count(text, "\n") {
				t.Errorf("%q became %q", text, masked)
			}
		}
	})
}

// The cases are far richer in secrets than any real file.
func BenchmarkSource(b *testing.B) {
	text := strings.Repeat(unmarked(strings.Join(readCases(b)["Source"], "\n")), 20)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		new(Masker).Source(text)
	}
}
