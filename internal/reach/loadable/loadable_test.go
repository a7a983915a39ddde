package loadable

import (
	"errors"
	"maps"
	"strings"
	"testing"
)

func TestIdle(t *testing.T) {
	pkg := func(name, text string, needs ...string) Part {
		return Part{Label: name, Starts: Never, Names: []string{name}, Text: text, Needs: needs}
	}
	parts := []Part{
		{Text: strings.Repeat(" ", 64<<10-9) + `import web; load("flask_" + x, "%s_backend", "a\nYAML"); import helper`},
		{Starts: ByTooling, Names: []string{"helper"}, Text: "import faker"},
		{Starts: ByTooling, Names: []string{"test_app"}, Text: "import pytest"},
		pkg("web", "try: import speedups, test_app", "needed"), pkg("needed", ""), pkg("speedups", ""), pkg("faker", ""),
		pkg("flask_login", ""), pkg("sql_backend", ""), pkg("yaml", ""),
		pkg("pytest", "", "pluggy"), pkg("pluggy", ""), pkg("unused", "import other"), pkg("other", ""),
	}
	want := map[string]Use{"pytest": ByTooling, "pluggy": ByTooling, "unused": Never, "other": Never}
	if got := Idle(t.Context(), parts); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}

	parts[10].Files = func() ([]string, error) { return nil, errors.New("no source") }
	want["unused"], want["other"] = ByTooling, ByTooling
	if got := Idle(t.Context(), parts); !maps.Equal(got, want) {
		t.Errorf("with an unread tool: %v", got)
	}
	parts[4].Files = func() ([]string, error) { return []string{t.TempDir() + "/absent"}, nil }
	if got := Idle(t.Context(), parts); len(got) > 0 {
		t.Errorf("with an unread file in production: %v", got)
	}
}
