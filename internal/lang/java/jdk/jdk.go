// Package jdk describes the classes of the Java platform, so that the analysis needs no JDK.
//
// The table is the union of Java 17 and Java 25. It has the public and protected types of
// exported packages, with their public and protected members, and no bodies. What a type
// inherits from one that is not public is given as its own.
package jdk

import (
	"archive/zip"
	_ "embed"
	"io/fs"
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
	classes := packages()[code.PackageOf(name)]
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

// An index gives the classes of one package by name. Each is decoded when it is first asked for.
type index map[string]func() *code.Class

// packages has a key for each package of the JDK. The value is nil for one that is not exported.
var packages = sync.OnceValue(func() map[string]func() index {
	archive := must(zip.NewReader(strings.NewReader(table), int64(len(table))))
	read := func(entry string) string { return string(must(fs.ReadFile(archive, entry))) }
	all := map[string]func() index{}
	for name := range strings.SplitSeq(read("packages"), "\n") {
		all[name] = nil
	}
	for _, entry := range archive.File {
		if _, isPackage := all[entry.Name]; isPackage {
			all[entry.Name] = sync.OnceValue(func() index { return split(entry.Name, read(entry.Name)) })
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
