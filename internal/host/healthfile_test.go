package host

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestHealthFile(t *testing.T) {
	plan, err := ParseHealthFile([]byte(`
version: 1
settle: 30
commands: systemctl is-active nginx
hosts:
  web*:
    Probes:
      - http://localhost/health
      - {url: "https://{host}/", status: 301, expect: ok, insecure: yes, timeout: 2s}
  db1:
    settle: 2m
    commands:
      - {run: pg_isready, expect: accepting}
      - "! test -e /run/broken"
`))
	if err != nil {
		t.Fatal(err)
	}
	common := CommandCheck{Run: "systemctl is-active nginx"}
	for name, want := range map[string]Checks{
		"mail": {Commands: []CommandCheck{common}, Settle: 30 * time.Second},
		"ssh://admin@db1:2222": {
			Commands: []CommandCheck{common, {Run: "pg_isready", Expect: "accepting"}, {Run: "! test -e /run/broken"}},
			Settle:   2 * time.Minute,
		},
		"admin@web7": {
			Commands: []CommandCheck{common},
			Probes:   []Probe{{URL: "http://localhost/health"}, {URL: "https://{host}/", Status: 301, Expect: "ok", Insecure: true, Timeout: 2 * time.Second}},
			Settle:   30 * time.Second,
		},
	} {
		if got := plan.For(name); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestHealthFileMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "no check",
		"settle: 5s":                             "no check",
		"comands: [true]":                        `line 1: unknown key "comands"`,
		"commands:\n- echo a: b":                 "line 2: unknown key",
		"commands:\n- ! test -e /broken":         "line 2: put text",
		"commands:\n- run: ! test -e /broken":    "line 2: put text",
		"commands:\n- [ -e /ready ]":             "line 2: expected text",
		"commands:\n- expect: ok":                "line 2: the entry has no run",
		"commands: [a]\ncommands: [b]":           `line 2: "commands" is given twice`,
		"commands: [a]\n---\ncommands: [b]":      "more than one",
		"probes: [localhost/health]":             "must begin with http",
		"probes: [{url: 'http://a', status: x}]": "give an HTTP status",
		"settle: soon":                           "such as 30s",
		"version: 2":                             "reads version 1",
		"- true":                                 "expected keys and values",
		"hosts: {'web[': {commands: [a]}}":       "not a host name or a pattern",
	} {
		if _, err := ParseHealthFile([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestExpectMatchesWholeWords(t *testing.T) {
	for _, c := range []struct {
		text, want string
		found      bool
	}{
		{"HEALTHY\n", "HEALTHY", true},
		{"UNHEALTHY", "HEALTHY", false},
		{"UNHEALTHY, then HEALTHY", "HEALTHY", true},
		{"inactive", "active", false},
		{`{"status":"ok"}`, `"status":"ok"`, true},
		{"1200", "200", false},
		{"", "", true},
	} {
		if hasWords(c.text, c.want) != c.found {
			t.Errorf("%q in %q: want %v", c.want, c.text, c.found)
		}
	}
}
