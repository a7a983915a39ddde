package java_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"

	"salve/internal/deploy"
	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/checkout"
	"salve/internal/lang/java/code"
	"salve/internal/lang/java/compile"
	"salve/internal/lang/java/jar"
	"salve/internal/lang/java/usage"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/source"
	"salve/internal/vuln"
)

// A clauseCase is a small project, with a clause and what must be found of it.
type clauseCase struct {
	name   string
	want   reach.Outcome
	clause notes.Clause
	// pkg is the Java package of its one source file, App.java, whose text is source.
	pkg, source string
	files       fstest.MapFS
}

var clauseOutcomes = map[string]reach.Outcome{"shown": reach.Shown, "open": reach.Open, "refuted": reach.Refuted}

const caseImports = `import java.io.*; import java.net.*; import java.nio.*; import java.nio.charset.*; import java.nio.file.*; import java.sql.Connection; import java.sql.PreparedStatement;
import java.util.*; import java.util.concurrent.*; import java.util.concurrent.atomic.*; import java.util.function.*; import java.util.stream.*;
import static lib.Sink.*;`

// readClauseCases reads testdata/clauses. An archive's comment is a sentence, a clause in JSON, and the text of a class. Each
// file named "OUTCOME: TITLE" is a case. It may start with a clause of its own. Its text takes the place of the class's $1, and
// what follows a line "---" that of $2. A file with any other name is in the project of the case before it.
func readClauseCases(t *testing.T, library []compile.File) (cases []*clauseCase) {
	imports := caseImports
	for _, file := range library {
		imports += " import " + strings.ReplaceAll(strings.TrimSuffix(file.Path, ".java"), "/", ".") + ";"
	}
	names, _ := filepath.Glob("testdata/clauses/*.txt")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		must(t, err)
		head := strings.SplitN(string(archive.Comment), "\n", 3)
		for _, file := range archive.Files {
			outcome, _, _ := strings.Cut(file.Name, ": ")
			want, isCase := clauseOutcomes[outcome]
			if !isCase {
				cases[len(cases)-1].files[file.Name] = &fstest.MapFile{Data: file.Data}
				continue
			}
			c := &clauseCase{name: strings.TrimSuffix(filepath.Base(name), ".txt") + "/" + file.Name, want: want, pkg: fmt.Sprint("c", len(cases)), files: fstest.MapFS{}}
			clause, text := head[1], string(file.Data)
			if strings.HasPrefix(text, `{"`) {
				clause, text, _ = strings.Cut(text, "\n")
			}
			must(t, json.Unmarshal([]byte(clause), &c.clause))
			first, second, _ := strings.Cut("\n"+text, "\n---\n")
			c.source = "package " + c.pkg + "; " + imports + "\n" + strings.NewReplacer("$1", first+"\n", "$2", second).Replace(head[2])
			cases = append(cases, c)
		}
	}
	return cases
}

var libraryType = regexp.MustCompile(`(?:class|interface|enum) (\w+)`)

// readLibrary returns the source of the cases' one dependency. Each line of an archive's file is a public type of the package that it names.
func readLibrary(t *testing.T) (files []compile.File) {
	archive, err := txtar.ParseFile("testdata/clauses/library.txtar")
	must(t, err)
	for _, file := range archive.Files {
		for line := range strings.Lines(strings.ReplaceAll(string(file.Data), "\n\t", " ")) {
			text := "package " + file.Name + "; import java.util.function.*; public " + line
			files = append(files, compile.File{Path: strings.ReplaceAll(file.Name, ".", "/") + "/" + libraryType.FindStringSubmatch(line)[1] + ".java", Text: []byte(text)})
		}
	}
	return files
}

// libraryJar returns the declarations of some source files as a jar, so that no JDK is needed.
func libraryJar(t *testing.T, files []compile.File) *jar.Jar {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, result := range compile.Compile(t.Context(), files, func(string) *code.Class { return nil }) {
		must(t, result.Err)
		for _, class := range result.Classes {
			member, err := archive.Create(strings.ReplaceAll(class.Name, ".", "/") + ".class")
			must(t, err)
			_, err = member.Write(declarationsOf(class))
			must(t, err)
		}
	}
	must(t, archive.Close())
	opened, err := jar.Open(t.Context(), "", func() ([]byte, error) { return data.Bytes(), nil })
	must(t, err)
	return opened
}

// declarationsOf writes a class file with no code, and with annotations that have no elements.
func declarationsOf(class *code.Class) []byte {
	var pool, rest []byte
	count := 1
	put := func(into *[]byte, numbers ...int) {
		for _, n := range numbers {
			*into = binary.BigEndian.AppendUint16(*into, uint16(n))
		}
	}
	text := func(s string) int {
		pool = append(pool, 1)
		put(&pool, len(s))
		pool, count = append(pool, s...), count+1
		return count - 1
	}
	named := func(name string) int {
		at := text(strings.ReplaceAll(name, ".", "/"))
		pool, count = append(pool, 7), count+1
		put(&pool, at)
		return count - 1
	}
	attributes := func(d code.Declaration) {
		put(&rest, 1+min(len(d.Signature), 1), text("RuntimeVisibleAnnotations"), 0, 2+4*len(d.Annotations), len(d.Annotations))
		for _, a := range d.Annotations {
			put(&rest, text("L"+strings.ReplaceAll(a.Type, ".", "/")+";"), 0)
		}
		if d.Signature != "" {
			put(&rest, text("Signature"), 0, 2, text(d.Signature))
		}
	}
	put(&rest, int(class.Flags), named(class.Name), named(class.Super), len(class.Interfaces))
	for _, name := range class.Interfaces {
		put(&rest, named(name))
	}
	put(&rest, len(class.Fields))
	for _, f := range class.Fields {
		put(&rest, int(f.Flags), text(f.Name), text(f.Descriptor))
		attributes(f.Declaration)
	}
	put(&rest, len(class.Methods))
	for _, m := range class.Methods {
		put(&rest, int(m.Flags), text(m.Name), text(m.Descriptor))
		attributes(m.Declaration)
	}
	attributes(class.Declaration)
	var head []byte
	put(&head, 0xCAFE, 0xBABE, 0, 52, count)
	return slices.Concat(head, pool, rest)
}

// check analyses a case's files with some code, and compares what is found of its clause.
func (c *clauseCase) check(t *testing.T, library *jar.Jar, classes fstest.MapFS) {
	t.Helper()
	maps.Copy(classes, c.files)
	tree, err := source.New(t.Context(), classes, source.Options{})
	must(t, err)
	deployment, err := deploy.Read(t.Context(), tree)
	must(t, err)
	pkg := vuln.Package{Name: "test:library", Version: "1.2.0"}
	files := checkout.List(tree, deployment, []string{"."}, nil)
	program := callgraph.NewProgram([]*callgraph.Archive{{Jar: library, Name: pkg.Name, Version: pkg.Version}})
	own, err := files.ReadCode(t.Context(), program.Declared)
	must(t, err)
	if len(own.Gaps) > 0 || own.Absent != nil || len(own.Classes) == 0 {
		t.Fatalf("the case was not read: %v %v", own.Gaps, own.Absent)
	}
	program.AddOwn(own.Classes)
	must(t, program.Solve(t.Context(), callgraph.Roots{Resources: files.Resources()}))
	if got := usage.New(program, files, &reach.Graph{}).Check(pkg, c.clause); got.Outcome != c.want {
		for word, outcome := range clauseOutcomes {
			if outcome == got.Outcome {
				t.Errorf("%s: is %s: %s", c.name, word, got.Says)
			}
		}
	}
}

func TestClauses(t *testing.T) {
	sources := readLibrary(t)
	library := libraryJar(t, sources)
	for _, c := range readClauseCases(t, sources) {
		t.Run(c.name, func(t *testing.T) {
			c.check(t, library, fstest.MapFS{"src/main/java/" + c.pkg + "/App.java": {Data: []byte(c.source)}})
		})
	}
}
