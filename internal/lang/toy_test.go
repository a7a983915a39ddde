package lang_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"salve/internal/cli"
	"salve/internal/lang/all"
	"salve/internal/lang/testdata/toy"
)

func TestMain(m *testing.M) {
	languages := append(all.Languages(), toy.Language)
	testscript.Main(m, map[string]func(){"salve": func() { os.Exit(cli.Main(languages)) }})
}

// A language that salve's own source does not name gets all that the others get.
func TestToyLanguage(t *testing.T) {
	testscript.Run(t, testscript.Params{Files: []string{"testdata/toy.txt"}, RequireExplicitExec: true})
}
