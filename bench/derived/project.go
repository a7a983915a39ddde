package main

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/python/syntax"
)

// lockfile pins the release alone. Its dependencies could only add paths and
// doubts, and so hide a dismissal.
func lockfile(pkg, release string) string {
	return fmt.Sprintf("lock-version = \"1.0\"\ncreated-by = \"derived\"\n\n[[packages]]\nname = %q\nversion = %q\n", pkg, release)
}

// caller returns a program that imports the target and calls it on outside
// input. A class stands for all the methods that it defines.
func (t target) caller() string {
	lines := []string{
		"import json", "import sys", "",
		fmt.Sprintf("from %s import %s as named", t.module, t.path[0]), "",
		"arguments = json.load(sys.stdin)",
		"result = named(*arguments)",
	}
	var members []*syntax.Node
	switch {
	case len(t.path) > 1:
		members = []*syntax.Node{t.definition}
	case t.definition.Kind == syntax.ClassDef:
		members = methods(t.definition)
	}
	for _, member := range members {
		use := "result." + member.Text
		if !isProperty(member) {
			use += "(*arguments)"
		}
		lines = append(lines, use)
	}
	return strings.Join(lines, "\n") + "\n"
}

func isProperty(method *syntax.Node) bool {
	return slices.ContainsFunc(method.Kids[0].Kids, func(decorator *syntax.Node) bool {
		if decorator.Kind == syntax.Call {
			decorator = decorator.Kids[0]
		}
		return strings.HasSuffix(strings.ToLower(decorator.Text), "property")
	})
}
