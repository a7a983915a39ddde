package python_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"salve/internal/vuln"
)

// FuzzAnalyze summarises and solves any project against any dependency. Whatever
// they hold, a plain call in another file must still be found.
func FuzzAnalyze(f *testing.F) {
	archives, _ := filepath.Glob("testdata/c*/*.txtar")
	for _, file := range archives {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			f.Fatal(err)
		}
		var app string
		for _, section := range archive.Files {
			switch section.Name {
			case "app.py":
				app = string(section.Data)
			case "site/lib/lib.py":
				f.Add(app, string(section.Data))
			}
		}
	}
	f.Fuzz(func(t *testing.T, app, lib string) {
		checkPlainCall(t, map[string]string{"app.py": app, "site/lib/lib.py": lib})
	})
}

// FuzzNotebook reads text both as a notebook and as one of its cells.
func FuzzNotebook(f *testing.F) {
	f.Add(`{"cells": [{"cell_type": "code", "source": ["import lib\n", "%time lib.load(1)"]}]}`)
	f.Add(`{"worksheets": [{"cells": [{"cell_type": "code", "input": "x = !ls"}]}]}`)
	f.Add("%%bash\nls")
	f.Add("%load_ext lib\nlib.load?")
	f.Fuzz(func(t *testing.T, text string) {
		cell, err := json.Marshal(text)
		must(t, err)
		checkPlainCall(t, map[string]string{
			"whole.ipynb":     text,
			"cell.ipynb":      `{"cells": [{"cell_type": "code", "source": ` + string(cell) + `}]}`,
			"site/lib/lib.py": "def load(data): pass\n",
		})
	})
}

func checkPlainCall(t *testing.T, files map[string]string) {
	files["main.py"], files["site/anchor/anchor.py"] = "import anchor\nanchor.bad()\n", "def bad(): pass\n"
	wants := parseWants(t, strings.Join([]string{
		"anchor.bad exploitable",
		"lib.bad any", "lib.A any", "lib.A.go any",
		"lib.load any", `  note {"direct_symbols": ["lib.A"], "condition": [{"argument": "data", "from": "outside"}]}`,
		"lib.Session.send any", `  note {"condition": [{"argument": "verify", "is": ["False"], "attribute": "verify"}]}`,
	}, "\n"))
	if v := layOut(t, testCase{files: files}).analyze(t, wants)[0]; v.Exploitable != vuln.Exploitable {
		t.Errorf("the plain call is %s: %s", v.Exploitable, v.Justification)
	}
}
