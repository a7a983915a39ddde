package symbols

import (
	"fmt"
	"strings"
	"testing"

	"salve/internal/vuln"
)

func TestFocus(t *testing.T) {
	// Each "old" is "new" in the fixed release.
	files := []string{
		"demo/auth.py", "from .text import fold\ndef check_login(name):\n    return fold(name) or GUARD\ndef logout(): return 'old 1'\n",
		"demo/text.py", "from .table import SPACES\ndef fold(text): return text.strip(SPACES)\n",
		"demo/table.py", "SPACES = 'old 2'\nCOLOURS = 'old 3'\n",
		"demo/aio.py", "async def check_login(name): return 'old 4'\n",
		"demo/token.py", "def check_token(token): return GUARD\n",
		"demo/sql.py", "def order(field, raw=False): return 'old 5'\nclass QueryList:\n    def page(self): return limit()\ndef limit(): return 'old 6'\n",
		"demo/site.css", "old", "demo/page.html", "old",
	}
	s := newSite(t)
	for version, r := range map[string]*strings.Replacer{"1": strings.NewReplacer("GUARD", "None"), "2": strings.NewReplacer("old", "new", "GUARD", "constant_time()")} {
		var release []string
		for i := 0; i < len(files); i += 2 {
			release = append(release, files[i], r.Replace(files[i+1]))
		}
		s.addWheel(t, version, release...)
	}
	d := s.deriver(t, t.TempDir())
	for text, want := range map[string]string{
		"`demo.auth.check_login()` leaks timing.":        "[]  [demo.sql.limit demo.sql.order demo.table.COLOURS demo/site.css]",
		"check_login leaks the order of colours in CSS.": "[]  [demo.sql.limit]",
		"check_login and other functions leak timing.":   "[]  []",
		"check_login leaks, as in series such as 5.0.":   "[]  [demo.sql.limit demo.sql.order demo.table.COLOURS demo/site.css]",
		"Something leaks timing.":                        "[]  []",
		"With raw=True, SQL can be injected.":            "[demo.sql.order] raw []",
		"QueryList reads too much.":                      "[demo.sql.limit]  []",
	} {
		adv := vuln.Advisory{FixedIn: "2", Details: text}
		fix, err := d.Derive(t.Context(), "demo", nil, adv)
		if err != nil {
			t.Fatal(err)
		}
		f, err := d.Focus(t.Context(), "demo", nil, adv, fix)
		if got := fmt.Sprintf("%v %s %v", f.Implied, f.Option, f.Unrelated); err != nil || got != want {
			t.Errorf("%q: got %s (%v), want %s", text, got, err, want)
		}
	}
}
