//go:build integration

package java_test

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"salve/internal/lang"
	"salve/internal/lang/java/classfile"
	"salve/internal/lang/java/classfile/classtest"
	"salve/internal/lang/java/maven/maventest"
	"salve/internal/lists"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// TestCalls runs each program in testdata/calls on the JVM. Each library method that calls ran() must
// run there and have a route, and each that calls never() must do neither. An archive holds:
//
//	lib/NAME[@VERSION][+CLASSIFIER]/   a dependency, which may use those before it
//	lib/NAME/META-INF/versions/9/      its classes for later JVMs
//	lib/NAME/INNER.jar/                a jar within it
//	absent/NAME/                       what a dependency was only compiled against
//	host/NAME/                         a container or a caller, which salve does not see; host.Main starts it
//	any other file                     the project's, which app.Main starts
//
// In the comment, "module DIR NAME..." gives the project a module with those dependencies, "main CLASS" names
// another class to start, and "modular" puts the dependencies on the module path. A file "x.java" that has several
// package clauses stands for one file for each. Every file imports the marks.
func TestCalls(t *testing.T) {
	home := maventest.Mirror(t).Settings(t, "")
	c := &compiler{marks: t.TempDir()}
	c.add(c.marks, nil, "testdata/calls/Mark.java")
	files, _ := filepath.Glob("testdata/calls/*.txt")
	programs := lists.Map(files, func(file string) *program { return layOut(t, file, c) })
	c.run(t)
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			marks := p.publish(t, home)
			ran := p.run(t, c.marks)
			for symbol, m := range marks {
				if m.runs != slices.Contains(ran, symbol) {
					t.Fatalf("%s is marked wrongly; the JVM ran %v", symbol, ran)
				}
			}
			t.Run("source", func(t *testing.T) { p.check(t, marks) })
			p.installClasses(t)
			t.Run("classes", func(t *testing.T) { p.check(t, marks) })
		})
	}
}

// A compiler gathers javac's runs, for one JVM to do.
type compiler struct {
	marks string
	runs  []string
}

func (c *compiler) add(out string, classPath []string, sources ...string) {
	options := []string{"-proc:none", "-nowarn", "-d", out, "-cp", joinPath(append([]string{c.marks}, classPath...))}
	if at := slices.IndexFunc(sources, func(file string) bool { return filepath.Base(file) == "module-info.java" }); at >= 0 {
		options = append(options, "--add-reads", filepath.Base(filepath.Dir(sources[at]))+"=ALL-UNNAMED", "-p", joinPath(append(classPath, out)))
	}
	if len(sources) > 0 {
		c.runs = append(c.runs, strings.Join(append(options, sources...), "\t"))
	}
}

func (c *compiler) run(t *testing.T) {
	list := filepath.Join(t.TempDir(), "runs")
	write(t, list, []byte(strings.Join(c.runs, "\n")))
	runJava(t, "testdata/calls/Compile.java", list)
}

func joinPath(entries []string) string { return strings.Join(entries, string(os.PathListSeparator)) }

func runJava(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "java", append([]string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return string(output)
}

// A program is one archive, on the disk.
type program struct {
	name, project, work, main string
	modular                   bool
	// parts are the folders that are compiled by themselves, in the archive's order.
	parts []string
	// modules holds the dependencies of each.
	modules map[string][]string
}

var (
	partOf        = regexp.MustCompile(`^(lib|absent|host)/[^/]+(/META-INF/versions/\d+|/[^/]+\.jar)?`)
	packageClause = regexp.MustCompile(`(?m)^package ([\w.]+);`)
	typeName      = regexp.MustCompile(`(?:class|interface|enum|record) (\w+)`)
)

func (p *program) out(part string) string { return filepath.Join(p.work, "out", part) }

func (p *program) partsOf(kind string) []string {
	return slices.DeleteFunc(slices.Clone(p.parts), func(part string) bool { return path.Dir(part) != kind })
}

func layOut(t *testing.T, file string, c *compiler) *program {
	archive, err := txtar.ParseFile(file)
	must(t, err)
	p := &program{name: strings.TrimSuffix(filepath.Base(file), ".txt"), project: t.TempDir(), work: t.TempDir(), main: "app.Main", modules: map[string][]string{}}
	sources := map[string][]string{}
	for _, f := range splitSources(archive.Files) {
		part, to := partOf.FindString(f.Name), filepath.Join(p.project, f.Name)
		if part == "" {
			module, _, _ := strings.Cut("./"+f.Name, "/src/")
			part = path.Join("project", module)
		} else if to = p.out(f.Name); path.Ext(f.Name) == ".java" {
			to = filepath.Join(p.work, f.Name)
		}
		if p.parts = lists.Distinct(append(p.parts, part)); path.Ext(f.Name) == ".java" {
			sources[part] = append(sources[part], to)
		}
		write(t, to, f.Data)
	}
	if len(p.partsOf("host")) > 0 {
		p.main = "host.Main"
	}
	for line := range strings.Lines(string(archive.Comment)) {
		switch words := append(strings.Fields(line), ""); words[0] {
		case "module":
			p.modules[words[1]] = lists.Map(words[2:len(words)-1], func(name string) string { return "lib/" + name })
		case "main":
			p.main = words[1]
		case "modular":
			p.modular = true
		}
	}
	if len(p.modules) == 0 {
		p.modules["."] = p.partsOf("lib")
	}
	for i, part := range p.parts {
		uses := p.parts[:i]
		if module, own := strings.CutPrefix(part+"/", "project/"); own {
			uses = p.modules[path.Clean(module)]
		}
		c.add(p.out(part), lists.Map(uses, p.out), sources[part]...)
	}
	return p
}

// splitSources gives each package clause a file, named after the first type that follows it.
func splitSources(files []txtar.File) (split []txtar.File) {
	for _, f := range files {
		clauses := packageClause.FindAllSubmatchIndex(f.Data, -1)
		if path.Base(f.Name) != "x.java" {
			split, clauses = append(split, f), nil
		}
		for i, at := range clauses {
			body := f.Data[at[1]:]
			if i+1 < len(clauses) {
				body = f.Data[at[1]:clauses[i+1][0]]
			}
			name := path.Join(path.Dir(f.Name), strings.ReplaceAll(string(f.Data[at[2]:at[3]]), ".", "/"), string(typeName.FindSubmatch(body)[1])+".java")
			imports := ""
			if strings.HasPrefix(f.Name, "lib/") {
				imports = " import static mark.Mark.*;"
			}
			split = append(split, txtar.File{Name: name, Data: slices.Concat(f.Data[at[0]:at[1]], []byte(imports), body)})
		}
	}
	return split
}

// A mark is on a method of a library.
type mark struct {
	release string
	runs    bool
}

// coordinates returns "group:artifact:version" and the classifier of a library.
func (p *program) coordinates(part string) (release, classifier string) {
	name, classifier, _ := strings.Cut(path.Base(part), "+")
	name, version, _ := strings.Cut(name, "@")
	return p.name + ":" + name + ":" + cmp.Or(version, "1"), classifier
}

func (p *program) jarOf(part string) string { return filepath.Join(p.work, path.Base(part)+".jar") }

// publish installs the libraries, writes the project's POMs, and returns the marked methods.
func (p *program) publish(t *testing.T, home string) map[string]mark {
	marks := map[string]mark{}
	for _, part := range p.partsOf("lib") {
		release, classifier := p.coordinates(part)
		data := pack(t, p.out(part), func(class []byte) {
			read, err := classfile.Read(class, false)
			must(t, err)
			for _, m := range read.Methods {
				for _, op := range m.Body {
					if op.Ref.Class == "mark.Mark" {
						marks[read.Name+"."+m.Name] = mark{release, op.Ref.Name == "ran"}
					}
				}
			}
		})
		install(t, home, release, classifier, data)
		write(t, p.jarOf(part), data)
	}
	modules := ""
	for module, parts := range p.modules {
		dependencies := lists.Map(parts, func(part string) string {
			release, classifier := p.coordinates(part)
			return release + "<classifier>" + classifier + "</classifier>"
		})
		more, _ := os.ReadFile(filepath.Join(p.project, module, "pom.xml")) // most have none
		write(t, filepath.Join(p.project, module, "pom.xml"), []byte(maventest.POM("app:m"+strings.Trim(module, ".")+":1", string(more), maventest.Dependencies(dependencies...))))
		modules += "<module>" + module + "</module>"
	}
	if p.modules["."] == nil {
		write(t, filepath.Join(p.project, "pom.xml"), []byte(maventest.POM("app:all:1", "<packaging>pom</packaging><modules>"+modules+"</modules>")))
	}
	if len(marks) == 0 {
		t.Fatal("the archive marks nothing")
	}
	return marks
}

// pack returns a folder as a jar, and shows each class to a function.
func pack(t *testing.T, dir string, see func(class []byte)) []byte {
	members := map[string][]byte{}
	must(t, filepath.WalkDir(dir, func(file string, entry os.DirEntry, err error) error {
		name := filepath.ToSlash(strings.TrimPrefix(file, dir+string(filepath.Separator)))
		switch {
		case err != nil || file == dir:
		case entry.IsDir() && path.Ext(name) == ".jar":
			members[name] = pack(t, file, see)
			return filepath.SkipDir
		case !entry.IsDir():
			if members[name], err = os.ReadFile(file); path.Ext(name) == ".class" {
				see(members[name])
			}
		}
		return err
	}))
	return classtest.Jar(members)
}

// run starts each module, and returns the marked methods that ran.
func (p *program) run(t *testing.T, marks string) (ran []string) {
	for module, parts := range p.modules {
		classPath := append(lists.Map(p.partsOf("host"), p.out), marks, p.out(path.Join("project", module)), filepath.Join(p.project, module, "src", "main", "resources"))
		args := []string{"-Dproject=" + p.project, "-Dwork=" + p.work}
		if p.modular {
			args = append(args, "--add-modules", "ALL-MODULE-PATH", "-p", joinPath(lists.Map(parts, p.jarOf)))
			for _, part := range parts {
				args = append(args, "--add-reads", path.Base(part)+"=ALL-UNNAMED")
			}
		} else {
			classPath = append(classPath, lists.Map(parts, p.jarOf)...)
		}
		ran = append(ran, strings.Fields(runJava(t, append(args, "-cp", joinPath(classPath), p.main)...))...)
	}
	return ran
}

// installClasses builds the project. Its sources are emptied of code and made older, so that only the classes can give a route.
func (p *program) installClasses(t *testing.T) {
	for module := range p.modules {
		must(t, os.CopyFS(filepath.Join(p.project, module, "target", "classes"), os.DirFS(p.out(path.Join("project", module)))))
	}
	must(t, filepath.WalkDir(p.project, func(file string, _ os.DirEntry, err error) error {
		if err != nil || filepath.Ext(file) != ".java" {
			return err
		}
		text, err := os.ReadFile(file)
		write(t, file, bytes.Clone(packageClause.Find(text)))
		return cmp.Or(err, os.Chtimes(file, time.Time{}, time.Now().Add(-time.Hour)))
	}))
}

func (p *program) check(t *testing.T, marks map[string]mark) {
	o := openProject(t, p.project, lang.Config{CacheDir: t.TempDir(), Offline: true})
	symbols := slices.Sorted(maps.Keys(marks))
	verdicts := o.verdicts(t, lists.Map(symbols, func(symbol string) vuln.Finding { return o.flawIn(t, marks[symbol].release, symbol) }))
	for i, symbol := range symbols {
		reached := slices.ContainsFunc(o.Routes(t.Context(), symbol), func(r reach.Route) bool { return r.Path.Phase == reach.Production })
		if v, runs := verdicts[i], marks[symbol].runs; reached != runs || runs == (v.Exploitable == vuln.Dismissed) {
			t.Errorf("%s: runs is %v, and has a route is %v: %s", symbol, runs, reached, v.Justification)
		}
	}
}
