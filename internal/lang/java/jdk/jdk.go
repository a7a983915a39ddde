// Package jdk describes the classes of the Java platform, so that the analysis needs no JDK.
//
// The table is the union of Java 17 and Java 25. It has the public and protected types of
// exported packages, with their public and protected members, and no bodies. What a type
// inherits from one that is not public is given as its own. The few other member types
// that hide a visible one are there too, since they change what a name means in a subclass.
package jdk

import (
	"archive/zip"
	_ "embed"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"salve/internal/lang/java/code"
)

// Generate.java describes the format of the table.
//
//go:generate $JAVA_25_HOME/bin/java Generate.java classes.zip $JAVA_25_HOME $JAVA_17_HOME
//go:embed classes.zip
var table string

// Class returns the class with a binary name, or nil if the table has none. Callers share
// the result and must not change it. It is safe for concurrent use.
func Class(name string) *code.Class {
	classes := packages()[code.PackageOf(name)].classes
	if classes == nil {
		return nil
	}
	if class := classes()[name]; class != nil {
		return class()
	}
	return nil
}

// Owns reports whether a class's package is one of the JDK's, exported or not.
func Owns(name string) bool {
	_, owned := packages()[code.PackageOf(name)]
	return owned
}

// Exports returns the packages that a module of the JDK exports to all, in order.
func Exports(module string) (names []string) {
	for name, p := range packages() {
		if p.classes != nil && p.module == module {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// A javaPackage is zero if it is not exported.
type javaPackage struct {
	module  string
	classes func() index
}

// An index gives the classes of one package by name. Each is decoded when it is first asked for.
type index map[string]func() *code.Class

var packages = sync.OnceValue(func() map[string]javaPackage {
	archive := must(zip.NewReader(strings.NewReader(table), int64(len(table))))
	read := func(entry string) string { return string(must(fs.ReadFile(archive, entry))) }
	all := map[string]javaPackage{}
	for line := range strings.SplitSeq(read("packages"), "\n") {
		name, module, _ := strings.Cut(line, "\t")
		all[name] = javaPackage{module: module}
	}
	for _, entry := range archive.File {
		if p, isPackage := all[entry.Name]; isPackage {
			p.classes = sync.OnceValue(func() index { return split(entry.Name, read(entry.Name)) })
			all[entry.Name] = p
		}
	}
	return all
})

func split(pkg, text string) index {
	classes := index{}
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		simple, _, _ := strings.Cut(paragraph, "\t")
		name := pkg + "." + simple
		classes[name] = sync.OnceValue(func() *code.Class { return decode(name, paragraph) })
	}
	return classes
}

func decode(name, paragraph string) *code.Class {
	lines := strings.Split(paragraph, "\n")
	head, flags := columns(lines[0])
	class := &code.Class{Name: name, Super: head[2], Interfaces: strings.Fields(head[3]), Declaration: code.Declaration{Flags: flags, Signature: head[4]}}
	for _, line := range lines[1:] {
		member, flags := columns(line)
		declaration := code.Declaration{Flags: flags, Signature: member[3]}
		if strings.HasPrefix(member[2], "(") {
			class.Methods = append(class.Methods, code.Method{Name: member[0], Descriptor: member[2], Declaration: declaration})
		} else {
			class.Fields = append(class.Fields, code.Field{Name: member[0], Descriptor: member[2], Declaration: declaration, Constant: member[4]})
		}
	}
	return class
}

func columns(line string) (all [5]string, flags code.Flags) {
	for i := range all {
		all[i], line, _ = strings.Cut(line, "\t")
	}
	return all, code.Flags(must(strconv.ParseUint(all[1], 16, 16)))
}

// must stops at an error in the embedded table, all of which a test decodes.
func must[T any](value T, err error) T {
	if err != nil {
		panic("the table of JDK classes is damaged: " + err.Error())
	}
	return value
}
