package fixdiff

import (
	"strings"
	"testing"
)

const mail = `Subject: [PATCH] Check first
---
 src/p/m.py | 2 +-

diff --git a/src/p/m.py b/src/p/m.py
--- a/src/p/m.py
+++ b/src/p/m.py
@@ -1,5 +1,5 @@ def f():
 one
 two
--- old
+new

 five
--- /dev/null
+++ b/src/p/new.py
@@ -0,0 +1 @@
+fresh
\ No newline at end of file
-- 
2.40.0
`

func TestApply(t *testing.T) {
	patches, err := ParseDiff(mail)
	if err != nil || len(patches) != 2 || patches[0].Path != "src/p/m.py" || patches[1].Path != "src/p/new.py" {
		t.Fatalf("got %v, %v", patches, err)
	}
	for _, c := range []struct {
		name       string
		patch      Patch
		text, want string
		fit        float64
	}{
		{"exact", patches[0], "one\ntwo\n-- old\n\nfive\n", "one\ntwo\nnew\n\nfive\n", 1},
		{"moved, with CRLF", patches[0], "-- old\r\none\r\ntwo\r\n-- old\r\n\r\nfive", "-- old\none\ntwo\nnew\n\nfive\n", 1},
		{"other context", patches[0], "1\ntwo\n-- old\n\n5\n", "1\ntwo\nnew\n\n5\n", 4.0 / 6},
		{"no place", patches[0], "one\ntwo\nother\n", "one\ntwo\nother\n", 0},
		{"reversed", patches[0].Reverse(), "one\ntwo\nnew\n\nfive\n", "one\ntwo\n-- old\n\nfive\n", 1},
		{"a new file", patches[1], "", "fresh\n", 1},
		{"a new file that exists", patches[1], "a\n", "a\n", 0},
		{"a new file undone", patches[1].Reverse(), "fresh\n", "", 1},
	} {
		if got, fit := c.patch.Apply(c.text); got != c.want || fit != c.fit {
			t.Errorf("%s: got %q with fit %v, want %q with %v", c.name, got, fit, c.want, c.fit)
		}
	}
}

func TestDiffCutShort(t *testing.T) {
	if _, err := ParseDiff(mail[:strings.Index(mail, "+new")]); err == nil || !strings.Contains(err.Error(), "line 8") {
		t.Errorf("got %v", err)
	}
}

func FuzzParseDiff(f *testing.F) {
	f.Add(mail, "one\ntwo\n-- old\n\nfive\n")
	f.Fuzz(func(t *testing.T, diff, text string) {
		patches, _ := ParseDiff(diff)
		for _, patch := range patches {
			for _, p := range []Patch{patch, patch.Reverse()} {
				if _, fit := p.Apply(text); fit < 0 || fit > 1 {
					t.Errorf("the fit is %v", fit)
				}
			}
		}
	})
}
