//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"
)

// files holds texts by path. The project is under project/, and Python's environment under site/.
type files map[string]string

// A language writes the parts of a project.
type language struct {
	name, ecosystem string
	// subproject declares and installs the packages lib0 and up in a folder.
	subproject func(f files, dir string, packages int)
	// module writes the file of that number, which calls a package and the file before it.
	module func(f files, dir string, number, pkg int)
	// script writes a file that assigns an expression.
	script func(f files, dir, expression string)
}

var python = language{
	name: "Python", ecosystem: "PyPI",
	subproject: func(f files, dir string, packages int) {
		for i := range packages {
			name := fmt.Sprint("lib", i)
			f[dir+"/requirements.txt"] += name + "==1.0.0\n"
			f["site/"+name+"/__init__.py"] = "def risky(x): return x\ndef safe(x): return [x]\n"
			f["site/"+name+"-1.0.0.dist-info/METADATA"] = "Name: " + name + "\nVersion: 1.0.0\n"
			f["site/"+name+"-1.0.0.dist-info/RECORD"] = name + "/__init__.py,,\n"
		}
	},
	module: func(f files, dir string, number, pkg int) {
		f[fmt.Sprintf("%s/part%d.py", dir, number)] = fmt.Sprintf("import lib%[1]d\nimport part%[2]d\n\nclass Job:\n    def run(self, x):\n"+
			"        return lib%[1]d.safe(part%[2]d.work(x))\n\ndef work(x):\n    return Job().run({'key%[3]d': x})\n", pkg, number/2, number)
	},
	script: func(f files, dir, expression string) { f[dir+"/text.py"] = "TEXT = " + expression + "\n" },
}

var javascript = language{
	name: "JavaScript", ecosystem: "npm",
	subproject: func(f files, dir string, packages int) {
		needs, locked := map[string]string{}, map[string]any{}
		for i := range packages {
			name := fmt.Sprint("lib", i)
			needs[name], locked["node_modules/"+name] = "1.0.0", map[string]string{"version": "1.0.0"}
			f[dir+"/node_modules/"+name+"/package.json"] = asJSON(map[string]string{"name": name, "version": "1.0.0"})
			f[dir+"/node_modules/"+name+"/index.js"] = "exports.risky = x => x\nexports.safe = x => [x]\n"
		}
		locked[""] = map[string]any{"name": path.Base(dir), "dependencies": needs}
		f[dir+"/package.json"], f[dir+"/package-lock.json"] = asJSON(locked[""]), asJSON(map[string]any{"lockfileVersion": 3, "packages": locked})
	},
	module: func(f files, dir string, number, pkg int) {
		f[fmt.Sprintf("%s/part%d.js", dir, number)] = fmt.Sprintf("const lib = require('lib%d')\nconst before = require('./part%d')\n"+
			"class Job {\n  run(x) { return lib.safe(before.work(x)) }\n}\nexports.work = x => new Job().run({key%d: x})\n", pkg, number/2, number)
	},
	script: func(f files, dir, expression string) { f[dir+"/text.js"] = "exports.text = " + expression + "\n" },
}

func asJSON(value any) string {
	text, _ := json.MarshalIndent(value, "", "  ") // maps of strings always encode
	return string(text)
}

// A dimension is one way in which a project grows.
type dimension struct {
	name  string
	small int
	write func(l language, f files, n int)
}

var dimensions = []dimension{
	{"subprojects", 40, func(l language, f files, n int) {
		for i := range n {
			l.write(f, fmt.Sprint("project/service", i), 3, 5)
		}
	}},
	{"files", 1000, func(l language, f files, n int) { l.write(f, "project", 3, n) }},
	{"packages", 200, func(l language, f files, n int) { l.write(f, "project", n, n) }},
}

func (l language) write(f files, dir string, packages, modules int) {
	l.subproject(f, dir, packages)
	for i := range modules {
		l.module(f, dir, i, i%packages)
	}
	// One package in twenty has a flaw.
	for i := 0; i < packages; i += 20 {
		id, name := fmt.Sprint("SCALE-", i), fmt.Sprint("lib", i)
		f["advisories/"+id+".json"] = asJSON(map[string]any{"id": id, "modified": "2026-01-01T00:00:00Z", "affected": []any{map[string]any{
			"package": map[string]string{"ecosystem": l.ecosystem, "name": name}, "versions": []string{"1.0.0"},
		}}})
	}
}

// writeSum writes a project with a 455 KB script of 8,000 strings joined by "+".
func (l language) writeSum(f files) {
	l.write(f, "project", 1, 1)
	terms := make([]string, 8000)
	for i := range terms {
		terms[i] = fmt.Sprintf("'line %04d of a text that goes on and on for a while\\n'", i)
	}
	l.script(f, "project", strings.Join(terms, " + "))
}
