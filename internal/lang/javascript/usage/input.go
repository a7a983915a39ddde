package usage

import (
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/framework"
	"salve/internal/vuln"
)

// attacker notes that the value is an attacker's, and came in at a step.
func (t *tracer) attacker(c cursor, role framework.Role, start vuln.Evidence, input string) {
	switch {
	case c.mode == objectPart && role == framework.Text:
	case role == framework.Text && c.path.length() > 2 && slices.Contains(t.options, c.path.steps()[c.path.length()-1]):
		t.doubted("a part of " + input) // a string has no options
	case c.unsure || c.mode == wholeValue:
		t.doubted("something that is made of " + input)
	case t.attack == nil:
		start.EntryPoint = true
		t.attack, t.input = []vuln.Evidence{start}, input
		for next := c.after; next != nil; next = next.next {
			t.attack = append(t.attack, next.step)
		}
	}
}

func (t *tracer) operator(c cursor) {
	t.trusts = true
	t.opaque(c, "the operator's settings")
}

func settingsOf(m *framework.Model) []string { return m.Settings }

// describe names a node as code would.
func (v *value) describe() string {
	steps := v.spelling()
	if v.origin != nil && v.origin.name != globalName {
		steps = append([]string{v.origin.name}, steps...)
	}
	if len(steps) == 0 {
		return "an unknown function"
	}
	return strings.ReplaceAll(strings.Join(steps, "."), "."+result, result)
}

// node looks at an import, the global object or a value of which nothing is known.
func (t *tracer) node(c cursor, v *value) {
	u := v.unit
	if v.origin == nil {
		t.lostIn(c, u.pkg, "a value that is not followed")
		return
	}
	steps := slices.DeleteFunc(append(v.spelling(), c.path.steps()...), func(step string) bool { return step == "default" })
	for v == u.global && len(steps) > 0 && (globalObjects[steps[0]] || len(steps) > 1 && steps[0] == "document" && steps[1] == "location") {
		steps = steps[1:]
	}
	if t.modelled(c, v.origin.name, steps) {
		return
	}
	if v == u.global {
		t.assigned(c.with(t.pathOf(steps)), v, 0)
		t.assigned(c.with(t.pathOf(steps)).maybe(), t.project.global, 0)
		t.global(c, steps)
		return
	}
	t.kept(c, u, *v.origin)
	if !u.pkg.IsProject() && v.origin.release != nil {
		t.kept(c.maybe(), t.project, *v.origin)
	}
	name, isProject := v.origin.name, u.pkg.IsProject()
	switch {
	case framework.Lists(settingsOf, name):
		t.operator(c)
	case name == "node:process":
		t.global(c, append([]string{"process"}, steps...))
	case name == "node:fs" && isProject && (!slices.ContainsFunc(steps, func(step string) bool { return strings.HasPrefix(step, "readFile") }) || u.writesFiles()):
		t.doubted("a file")
	case name == "node:fs" || strings.HasPrefix(name, dataPrefix):
		t.files = true
		if file, isData := strings.CutPrefix(name, dataPrefix); isData {
			t.texts = append(t.texts, path.Base(file))
			t.changedData(c.with(nil).maybe(), v)
		} else if slices.ContainsFunc(steps, func(step string) bool { return strings.HasPrefix(step, "readdir") }) && t.project.takesUploads() {
			t.doubted("a folder that may hold uploads")
		}
		t.operator(c)
	case framework.Lists(func(m *framework.Model) []string { return m.Pure }, name), !isProject && !t.receives(v.origin, steps),
		!slices.Contains(steps, result) && v.origin.release != nil && !framework.Lists(storesOf, name) && len(steps) > 0:
		t.opaque(c, name)
	default:
		t.doubted("what " + name + " gives")
	}
}

// kept follows what a unit stores in a package, or gives to its methods along a path.
func (t *tracer) kept(c cursor, u *unit, from origin) {
	c.unit = u
	for _, root := range u.imports {
		if *root.origin != from {
			continue
		}
		t.assigned(c, root.value, 0)
		for v, rest := root.value, c.path; v != nil; rest = rest.rest {
			if t.written(c, v, false); rest == nil {
				for _, part := range v.order {
					t.written(c, part, false)
				}
				break
			} else if rest.step == "prototype" {
				v = v.instance
			} else if rest.step != "default" {
				v = v.children[rest.step]
			}
		}
	}
}

func storesOf(m *framework.Model) []string { return m.Stores }

// modelled reports whether a model says that a path leads to an attacker's data, and if so notes that.
func (t *tracer) modelled(c cursor, pkg string, steps []string) bool {
	for _, model := range framework.Models() {
		for i, symbol := range slices.Concat(model.Texts, model.Objects) {
			rest, own := strings.CutPrefix(symbol, pkg)
			if !own || !strings.ContainsAny(rest[:1], "./") {
				continue
			}
			if known := stepsOf(rest); len(steps) >= len(known) && slices.Equal(steps[:len(known)], known) {
				role, label := framework.Data, strings.TrimPrefix(symbol, globalName+".")
				if i < len(model.Texts) {
					role = framework.Text
				}
				c.unsure = c.unsure || !c.unit.pkg.IsProject() || c.mode == hostPart && pathParts[known[len(known)-1]]
				if c.unit.pkg.IsProject() || t.places.packages[c.unit.pkg] != Server {
					t.attacker(c, role, c.at.evidence(label), label)
				}
				return true
			}
		}
	}
	return false
}

// pureGlobals make their results of their arguments alone.
var pureGlobals = words(`Object Array String Number Boolean BigInt Symbol RegExp Date Math JSON Promise Map Set WeakMap WeakSet Error TypeError RangeError SyntaxError
	Buffer URL URLSearchParams Headers FormData TextEncoder TextDecoder Intl Reflect Uint8Array ArrayBuffer AbortController crypto performance console
	parseInt parseFloat isNaN isFinite encodeURI encodeURIComponent decodeURI decodeURIComponent escape unescape atob btoa structuredClone
	setTimeout setInterval setImmediate queueMicrotask NaN Infinity __dirname __filename`)

func (t *tracer) global(c cursor, steps []string) {
	steps = append(steps, "", "")
	switch name, member := steps[0], steps[1]; {
	case name == "process" && (member == "argv" || member == "stdin") && t.isProgram && !t.isTool(c.unit.pkg):
		c.unsure = c.unsure || !c.unit.pkg.IsProject()
		t.attacker(c, framework.Text, c.at.evidence("the command line"), "process."+member)
	case name == "RegExp" && member != result && member != "prototype" && member != "":
		t.doubted("a pattern's last match")
	case name == "process" && (member == "argv" || member == "env") && c.at.function != nil && t.isForked(c.at.module()):
		t.doubted("what the project starts " + c.at.module().Path + " with")
	case name == "process" && member == "env" && len(steps) > 5 && steps[len(steps)-3] != result:
		t.trusts = true // a string has no options
		t.absent(c)
	case name == "process" && member != "on" && member != "stdin", name == "import.meta", name == "Deno" && member == "env":
		t.operator(c)
	case pureGlobals[name], !c.unit.pkg.IsProject() && t.places.packages[c.unit.pkg]&Browser == 0:
		t.opaque(c, name)
	default:
		t.doubted("the global " + name)
	}
}

// listeners are the calls by which code gets data from a peer that it did not choose, or from a database or a queue.
var listeners = []string{"createServer", "createSecureServer", "createSocket", "createConnection", "Socket", "Server"}

// receives reports whether what a package gives a dependency may hold data that the dependency did not give it.
func (a *Analysis) receives(from *origin, steps []string) bool {
	if from.release == nil {
		return slices.ContainsFunc(steps, func(step string) bool { return step == "connect" || slices.Contains(listeners, step) })
	}
	known, asked := a.receivers[from.release]
	if !asked {
		known = framework.Lists(storesOf, from.name) || len(framework.Of(from.name).Routes) > 0 || a.solver.LoadsBelow(from.release, "net", "dgram") &&
			a.solver.SpellsBelow(from.release, append(listeners, "connect")...)
		a.receivers[from.release] = known
	}
	return known
}
