//go:build unix

package main

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// importedBytes is the amount of dependency code that the project imports by name.
const importedBytes = 10_000_000

// stack is a web service's pins as of 2021. Their modules are taken in this order.
var stack = strings.Fields(`requests==2.25.1 urllib3==1.26.4 idna==2.10 certifi==2020.12.5 chardet==4.0.0 jinja2==2.11.2
	markupsafe==1.1.1 pyyaml==5.3.1 flask==1.1.2 werkzeug==1.0.1 click==7.1.2 itsdangerous==1.1.0 sqlparse==0.4.1 asgiref==3.3.4
	pytz==2021.1 django==3.2 djangorestframework==3.12.2 sqlalchemy==1.3.24`)

// compareCalls times a whole triage of a project that imports importedBytes of
// real dependency code, and hands on every function and class in it. None of that
// code can then be skipped as unreachable.
func compareCalls(out io.Writer, t *tools, _ []string) error {
	dir := filepath.Join(t.scratch, "service")
	if err := os.Mkdir(dir, 0o750); err != nil {
		return err
	}
	var source strings.Builder
	size := 0
	for _, pin := range stack {
		release := filepath.Join(t.scratch, "releases", pin)
		if err := install(pin, release); err != nil {
			return err
		}
		if err := useModules(&source, &size, release); err != nil {
			return err
		}
	}
	if size < importedBytes {
		return fmt.Errorf("the releases hold only %d bytes of code", size)
	}
	for name, text := range map[string]string{"app.py": source.String(), "requirements.txt": strings.Join(stack, "\n") + "\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	cold := t.salve("salve, no summaries", dir)
	cold.before = t.forget("python", "graphs")
	edited := t.salve("salve, after an edit", dir)
	edited.before = func() error {
		source.WriteString("print()\n")
		return os.WriteFile(filepath.Join(dir, "app.py"), []byte(source.String()), 0o600)
	}
	measured, err := t.measure(t.scanner(dir), cold, edited, t.salve("salve, unchanged", dir))
	if err != nil {
		return err
	}
	return writeTable(out, t, fmt.Sprintf("%.1f MB of imported code", float64(size)/1e6), measured)
}

// install unpacks a release's wheel, only to list its modules.
func install(pin, dir string) error {
	output, err := exec.Command("python3", "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--only-binary=:all:", "--python-version=3.8",
		"--platform=manylinux2010_x86_64", "--platform=manylinux1_x86_64", "--platform=win_amd64", "--target="+dir, pin).CombinedOutput()
	if err != nil {
		return fmt.Errorf("installing %s: %w\n%s", pin, err, output)
	}
	return nil
}

var (
	importable = regexp.MustCompile(`^[A-Za-z_]\w*(/[A-Za-z_]\w*)*\.py$`)
	// keyword matches a path that no import statement can spell, such as a locale's.
	keyword    = regexp.MustCompile(`/(is|as|in|if|or|not|async)[/.]`)
	definition = regexp.MustCompile(`(?m)^(?:def|class) (\w+)`)
)

// useModules writes code that uses each module below dir, until size is enough.
func useModules(source io.Writer, size *int, dir string) error {
	files := os.DirFS(dir)
	return fs.WalkDir(files, ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || *size >= importedBytes || !importable.MatchString(file) || keyword.MatchString(file) {
			return err
		}
		code, err := fs.ReadFile(files, file)
		if err != nil {
			return err
		}
		*size += len(code)
		module := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__"), "/", ".")
		fmt.Fprintf(source, "import %s\n", module)
		for _, name := range definition.FindAllSubmatch(code, -1) {
			fmt.Fprintf(source, "print(%s.%s)\n", module, name[1])
		}
		return nil
	})
}
