package usage

import (
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/program"
	"salve/internal/vuln"
)

var (
	// wrappers are the properties of a request or a context that hold another form of it.
	wrappers = words("req request raw node event handshake nextUrl " + result)
	// objectParts are those of a request that can be objects, and textParts those that hold only strings.
	objectParts = words("body json payload input cookies signedCookies valid detail Records")
	textParts   = words(`params param query queries headers header rawHeaders get url originalUrl path pathname search searchParams href host hostname querystring resolvedUrl
		asPath file files text formData parseBody arrayBuffer blob rawBody on pipe subdomains queryStringParameters pathParameters rawPath rawQueryString
		multiValueQueryStringParameters`)
	// keyedParts are text parts whose keys the attacker chooses too.
	keyedParts = words("query queries headers searchParams queryStringParameters")
	// pathParts start with the project's own host, or with a slash.
	pathParts = words("url originalUrl path pathname href resolvedUrl asPath rawPath")
)

// handler follows a parameter of a function that an entry point calls.
func (t *tracer) handler(c cursor, e *entry, from source) {
	if !t.counts(e.at.module()) || t.isTool(e.at.module().Package) {
		return
	}
	role := e.role(from.param, from.index)
	if from.rest {
		role, c = framework.Data, c.maybe()
	}
	// A dependency may never start a server that it has the code for.
	c.unsure = c.unsure || !e.at.module().Package.IsProject() || e.inDevelopment()
	if c.mode == objectPart && !from.rest && from.index >= 0 {
		// A parameter's declared class may hold the schema.
		declared := slices.ContainsFunc(from.param.module.unit.valuesOf(from.param.params[from.index]), func(v *value) bool { return v.class != nil && v.class.filled })
		c.unsure = c.unsure || e.validated || declared
	}
	switch role {
	case "":
		t.doubted("what a framework gives " + from.param.name())
	case framework.Request:
		t.request(c, e)
	default:
		t.attacker(c, role, e.evidence(), "the caller's data")
	}
}

func (t *tracer) request(c cursor, e *entry) {
	rest, isBody := c.path, false
	for ; wrappers[rest.first()]; rest = rest.rest {
		isBody = isBody || rest.step == "request" && e.Kind == "rpc" || rest.step == "handshake" && rest.rest.first() == "auth"
	}
	// Middleware may have replaced the part.
	if t.changedByName(c.with(rest), t.project) && rest.rest != nil {
		c.unsure = true
	}
	part := rest.first()
	switch {
	case isBody, objectParts[part] && (part != "cookies" || e.model.NestedQuery), part == "query" && t.nests(e):
		t.attacker(c, framework.Data, e.evidence(), "the request's "+part)
	case rest == nil || part == anyName:
		c.unsure = c.unsure || c.mode == hostPart || part == anyName
		t.attacker(c, framework.Data, e.evidence(), "the request")
	case textParts[part] || objectParts[part]:
		if c.mode == objectPart && keyedParts[part] && (rest.rest == nil || e.model.NestedQuery && part == "query" || t.isDirect("qs") || t.isDirect("koa-qs")) ||
			c.mode == objectPart && part == "params" && t.isDirect("restify") {
			t.doubted("the request's " + part)
		}
		c.unsure = c.unsure || c.mode == hostPart && pathParts[part] && (rest.rest == nil || rest.rest.step != "searchParams")
		t.attacker(c, framework.Text, e.evidence(), "the request's "+part)
	default:
		t.doubted("the request's " + part)
	}
}

// nests reports whether an entry point's query can hold objects. From release 5 on, Express has to be asked for that.
func (t *tracer) nests(e *entry) bool {
	release := e.from.origin.release
	return e.model.NestedQuery && (release == nil || release.Name != "express" || release.Version < "5")
}

func (a *Analysis) isDirect(name string) bool {
	return slices.ContainsFunc(a.program.Direct, func(pkg *program.Package) bool { return pkg.Name == name })
}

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
