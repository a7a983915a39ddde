package checkout

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/classfile"
	"salve/internal/lang/java/code"
	"salve/internal/lang/java/compile"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// Code is the project's own classes.
type Code struct {
	Classes []callgraph.OwnClass
	// Gaps are the parts that could not be read.
	Gaps []reach.Gap
	// Absent is the first use of a class that nothing defines, which the build may write, or nil.
	Absent *reach.Gap
}

func (c *Code) addGap(file string, line int32, format string, args ...any) {
	c.Gaps = append(c.Gaps, gapAt(file, line, format, args...))
}

func gapAt(file string, line int32, format string, args ...any) reach.Gap {
	return reach.Gap{Why: fmt.Sprintf(format, args...), Steps: []vuln.Evidence{{File: file, Line: max(int(line), 1), Symbol: path.Base(file)}}}
}

// ReadCode takes each source file from its classes if those are newer, and else from its text. It fails only when ctx ends.
func (f *Files) ReadCode(ctx context.Context, dependency func(name string) *code.Class) (Code, error) {
	var own Code
	built := f.readClasses(ctx, &own)
	texts := f.lombokSettings()
	for _, file := range f.Sources {
		switch classes, name := built[file], path.Base(file); {
		case len(classes) > 0 && f.isCurrent(file, classes) && isWhole(classes):
		case name == "module-info.java":
		case path.Ext(file) != ".java":
			own.addGap(file, 1, "%s is not Java, and has no current classes; build the project first", file)
		default:
			text, err := f.tree.Bytes(file, MaxFileBytes)
			if err != nil {
				own.addGap(file, 1, "%s could not be read (%v)", file, err)
				continue
			}
			texts = append(texts, compile.File{Path: file, Text: text})
			delete(built, file)
		}
	}
	compiled := map[string]*code.Class{}
	for _, file := range slices.Concat(f.Sources, f.Classes) {
		for _, b := range built[file] {
			own.Classes, compiled[b.class.Name] = append(own.Classes, callgraph.OwnClass{Class: b.class, Path: file}), b.class
			if slices.Contains(b.class.Interfaces, "groovy.lang.GroovyObject") || b.class.Super == "groovy.lang.Script" || strings.HasPrefix(b.class.Super, "clojure.") {
				own.addGap(file, 1, "%s chooses its calls at run time", file)
			}
		}
	}
	results := compile.Compile(ctx, texts, func(name string) *code.Class {
		if class := compiled[name]; class != nil {
			return class
		}
		return dependency(name)
	})
	for _, result := range results {
		own.addCompiled(result)
	}
	own.findAbsent(results, dependency)
	for _, class := range own.Classes {
		f.addStrings(class)
	}
	for _, gap := range f.tree.Gaps {
		if f.mayBeBuilt(gap.Path) && gap.MayHold(isSource) {
			own.addGap(gap.Path, 1, "%s %s", gap.Path, gap.Why)
		}
	}
	f.resources() // it finds those that cannot be read
	own.Gaps = append(own.Gaps, f.unread...)
	return own, ctx.Err()
}

func (f *Files) lombokSettings() (files []compile.File) {
	for _, file := range f.Others {
		if path.Base(file) == "lombok.config" {
			text, _ := f.tree.Text(file, MaxFileBytes) // with none, Lombok's defaults hold
			files = append(files, compile.File{Path: file, Text: text})
		}
	}
	return files
}

// mayBeBuilt reports whether a path may hold production's source: it is a source set or lies in one, or a build script names it.
func (f *Files) mayBeBuilt(name string) bool {
	return f.isDeclared(name+"/") && !usualTests.MatchString(f.inModule(name+"/")) || deepest(f.Folders, name+"/") != "" && !testSets.MatchString(f.inModule(name+"/")) &&
		(strings.Contains("/"+name+"/", "/src/") || path.Ext(name) == ".java" || f.BuildSays(path.Base(name)))
}

func (c *Code) addCompiled(result compile.Result) {
	for _, class := range result.Classes {
		c.Classes = append(c.Classes, callgraph.OwnClass{Class: class, Path: result.Path, Inexact: true})
	}
	if result.Err != nil {
		c.addGap(result.Path, 1, "%s does not parse (%v)", result.Path, result.Err)
	}
}

// metamodel matches the types that a build writes for an entity, and that call only their own library: JPA's and Querydsl's.
var metamodel = regexp.MustCompile(`^((?:[a-z]\w*\.)*)(?:(\w+)_|Q([A-Z]\w*))(?:\.|$)`)

// findAbsent finds the first use of a class that nothing defines, and that is no entity's metamodel.
func (c *Code) findAbsent(results []compile.Result, dependency func(name string) *code.Class) {
	simpleNames := map[string]bool{}
	for _, class := range c.Classes {
		simpleNames[strings.ReplaceAll(class.Name[strings.LastIndexByte(class.Name, '.')+1:], "$", "_")] = true
	}
	for _, result := range results {
		for _, name := range result.Unresolved {
			if m := metamodel.FindStringSubmatch(name.Text); m == nil || !simpleNames[m[2]+m[3]] && dependency(m[1]+m[2]+m[3]) == nil {
				c.Absent = new(gapAt(result.Path, name.Line, "%s uses %s, which neither the checkout nor a dependency has; if the build writes it, build the project first", result.Path, name.Text))
				return
			}
		}
	}
}

func (f *Files) addStrings(class callgraph.OwnClass) {
	for _, m := range class.Methods {
		for _, op := range m.Body {
			if op.Kind == code.String {
				f.AddString(op.Text, class.Path, max(int(op.Line), 1))
			}
		}
	}
}

// A builtClass is a class, with its file.
type builtClass struct {
	class *code.Class
	file  string
}

// readClasses returns the classes of each source file. One that has no source is listed under its own file.
func (f *Files) readClasses(ctx context.Context, own *Code) map[string][]builtClass {
	if len(f.Classes) == 0 {
		return nil
	}
	type sourceName struct{ file, pkg string }
	sources := map[sourceName][]string{}
	for _, file := range f.Sources {
		name := sourceName{path.Base(file), f.packageOf(file)}
		sources[name] = append(sources[name], file)
	}
	built := map[string][]builtClass{}
	for _, file := range f.Classes {
		if ctx.Err() != nil || path.Base(file) == "module-info.class" {
			continue
		}
		data, err := f.tree.Bytes(file, classfile.MaxBytes)
		var class *code.Class
		if err == nil {
			class, err = classfile.Read(data, true)
		}
		if err != nil {
			own.addGap(file, 1, "%s could not be read (%v); build the project again", file, err)
			continue
		}
		origin := f.sourceOf(file, sources[sourceName{class.File, code.PackageOf(class.Name)}])
		built[origin] = append(built[origin], builtClass{class, file})
	}
	return built
}

// sourceOf chooses among the source files with a class's package and file name the only one of its module.
// With no such file, the class stands for itself.
func (f *Files) sourceOf(file string, named []string) string {
	moduleOf := func(file string) string { return strings.TrimSuffix(file, f.inModule(file)) }
	named = slices.DeleteFunc(slices.Clone(named), func(source string) bool { return moduleOf(source) != moduleOf(file) })
	if len(named) == 1 {
		return named[0]
	}
	return file
}

// isWhole reports whether a source file's classes hold all its code. An interrupted build leaves some out,
// and Eclipse's compiler replaces a method that has an error with one that throws.
func isWhole(classes []builtClass) bool {
	has := map[string]bool{}
	for _, b := range classes {
		has[b.class.Name] = true
	}
	for _, b := range classes {
		outer, _, _ := strings.Cut(b.class.Name, "$")
		isJava := path.Ext(b.class.File) == ".java"
		if isJava && outer != "" && !has[outer] {
			return false
		}
		for _, m := range b.class.Methods {
			if slices.ContainsFunc(m.Body, func(op code.Op) bool {
				return op.Kind == code.String && strings.HasPrefix(op.Text, "Unresolved compilation problem") ||
					isJava && strings.HasPrefix(op.Ref.Class, outer+"$") && !has[op.Ref.Class]
			}) {
				return false
			}
		}
	}
	return true
}

// isCurrent reports whether no class is older than its source. A copy or an archive can give both the same time, which shows nothing.
func (f *Files) isCurrent(file string, classes []builtClass) bool {
	written, err := fs.Stat(f.tree.FS(), file)
	return err == nil && !slices.ContainsFunc(classes, func(b builtClass) bool {
		built, err := fs.Stat(f.tree.FS(), b.file)
		return err != nil || built.ModTime().Before(written.ModTime()) || built.ModTime().Equal(written.ModTime()) && path.Ext(file) == ".java"
	})
}
