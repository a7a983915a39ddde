package python

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"salve/internal/lang/python/pydist"
	"salve/internal/reach"
)

func TestFixHunksNameTheirFunction(t *testing.T) {
	const before = "LIMIT = 0\n\n\n\n\n\nclass Loader:\n    def first(self):\n        pass\n\n    async def load(\n        self,\n    ):\n        a()\n        b()\n        if x:\n            run(x)\n"
	after := strings.NewReplacer("run(x)", "run(check(x))", "= 0", "= 9").Replace(before)
	dist := func(version, text string) *pydist.Distribution {
		d := &pydist.Distribution{Version: version, Root: t.TempDir(), Files: []string{"lib.py"}}
		if err := os.WriteFile(filepath.Join(d.Root, "lib.py"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		return d
	}
	changes := diffFile(dist("1", before), dist("2", after), "lib.py")
	if len(changes) != 2 || changes[0].Symbol != "lib" || changes[1].Symbol != "lib.Loader.load" {
		t.Fatalf("got %+v", changes)
	}
	diff := changes[0].Header + changes[0].Text + changes[1].Text
	want := strings.NewReplacer("@@ lib.Loader.load", "@@", "@@ lib", "@@").Replace(diff)
	if whole, err := udiff.ToUnified("1/lib.py", "2/lib.py", before, udiff.Lines(before, after), reach.ContextLines); err != nil || whole != want {
		t.Errorf("the hunks do not make up the diff (%v):\n%s", err, diff)
	}
}
