package usage

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// dataless are the methods whose results hold nothing of their arguments, and that keep none.
	dataless = words(`includes indexOf lastIndexOf startsWith endsWith test has hasOwnProperty some every findIndex isArray isNaN isFinite isInteger isBuffer
		Boolean Date existsSync localeCompare`)
	// textMethods make strings of a string, and textFunctions of their arguments. Their results are all the attacker's if those are.
	textMethods   = words(`trim trimStart trimEnd toLowerCase toUpperCase toString normalize padStart padEnd repeat split join substring substr replace replaceAll`)
	textFunctions = words(`String decodeURIComponent decodeURI encodeURI unescape atob JSON.stringify Buffer.from Buffer.concat URL URLSearchParams
		join resolve normalize format readFile readFileSync promises.readFile createReadStream`)
	// dataFunctions make objects of an attacker's text.
	dataFunctions = words("JSON.parse Object.fromEntries")
	// narrowers make text or numbers that can name no other host.
	narrowers = words("parseInt parseFloat Number BigInt basename extname")
	// listens are the methods that register a listener.
	listens = words("on once addListener addEventListener prependListener subscribe")
	// fillers are the methods that put their receiver's data in an argument.
	fillers = words("copy pipe")
	// cutters are the methods that may take the start off a string, or change it.
	cutters = words("slice substring substr split replace replaceAll match")
	writer  = regexp.MustCompile(`^(set|put|add|push|append|insert|write|save|store|update|register|use|config|emit|merge|extend|defaults|load)`)
)

// result follows what a call returns.
func (t *tracer) result(c cursor, made *call) {
	c.at = made.at
	for _, f := range made.functions {
		inside := c
		inside.frame = t.enter(c.frame, made, f)
		if inside.present = inside.present || made.creates; f.Generator {
			t.lostIn(c, c.unit.pkg, "a generator")
		}
		t.to(inside, f.result)
	}
	// Another package's subclass may have a method of that name.
	if made.name != "" && len(made.functions) > 0 && !c.unit.pkg.IsProject() && made.functions[0].value.escaped && c.mode != wholeValue {
		t.changedByImporters(t.into(t.into(c, result), made.name), c.unit)
	}
	exported := slices.ContainsFunc(made.nodes, func(v *value) bool { return v.exported })
	switch inner := made.inner; {
	case made.modelled, len(made.nodes) == 0 && (len(made.functions) > 0 || made.name == ""):
	case inner != nil && !exported && (mappers[made.name] || made.name == "then") && len(inner.functions)+len(inner.nodes) > 0:
	case c.mode == wholeValue && len(made.nodes) == 0:
		t.to(t.into(c, result), made.callee)
	case c.mode == wholeValue:
		t.doubted("the result of " + made.nodes[0].describe())
	default:
		t.derived(c, made)
	}
}

func (a *Analysis) enter(outer *frame, made *call, callee *function) *frame {
	if outer != nil && outer.outer != nil { // only the two innermost are kept
		outer = a.enter(nil, outer.call, outer.callee)
	}
	key := frame{made, callee, outer}
	if a.frames[key] == nil {
		a.frames[key] = &key
	}
	return a.frames[key]
}

// derived follows a value that code outside the unit makes of a call's receiver and arguments.
func (t *tracer) derived(c cursor, made *call) {
	name, builtIn := made.name, ""
	for _, callee := range made.nodes {
		if name = callee.step; callee.exported && callee.origin.isPlatform() {
			builtIn = callee.dotted()
		}
	}
	isText := builtIn == "" && textMethods[name] && !slices.ContainsFunc(made.nodes, func(v *value) bool { return v.exported })
	if dataless[name] || c.mode == objectPart && (isText || textFunctions[builtIn] || narrowers[builtIn] || builtIn == "encodeURIComponent") || c.mode == hostPart && narrowers[builtIn] {
		return
	}
	if c.mode == hostPart && (builtIn == "URLSearchParams" || builtIn == "URL" && c.path.first() == "searchParams") {
		c.mode = anyPart
	}
	// These put text together in an order that is not followed, or make a number of it.
	c.unsure = c.unsure || c.mode == hostPart && (name == "concat" || name == "format" || name == "join") || name == "toFixed"
	if c.mode == hostPart && cutters[name] {
		t.derived(cursor{state{unit: c.unit, path: c.path, frame: c.frame, unsure: true}, c.at, c.after}, made)
	}
	given := c.with(nil)
	switch _, plain := c.unit.literalIn(made.argument(0)); {
	case isText:
		// A pattern or an end may take out what the attack needs.
		given.unsure = given.unsure || strings.HasPrefix(name, "replace") && !plain || strings.HasPrefix(name, "subs") && len(made.arguments) > 1
		t.to(given, made.this)
		given.unsure = c.unsure || c.mode == hostPart
	case len(made.nodes) == 0: // a list's method
		t.to(t.into(c, result), made.callee)
		if name != "concat" {
			return
		}
	case textFunctions[builtIn]:
		t.to(t.into(c.with(nil), result), made.callee)
		// A file is the attacker's if all of its path is, as an upload's is.
		given.unsure = given.unsure || c.mode == hostPart && name == "join" || strings.Contains(builtIn, "ead") && c.unit.loadedName(made.argument(0)) == ""
	default:
		next := c
		next.unsure = next.unsure || name == "slice" && len(made.arguments) > 1 || name == "match"
		t.to(t.into(next, result), made.callee)
		if given.unsure = given.unsure || !dataFunctions[builtIn] && name != "concat"; c.mode == objectPart || dataFunctions[builtIn] {
			given.mode = anyPart
		}
	}
	if builtIn == "URL" && c.mode == hostPart && len(made.arguments) > 1 {
		t.to(given, made.arguments[1])
		if text, known := c.unit.literalIn(made.arguments[0]); known && !strings.Contains(text, "//") {
			return
		}
	}
	for _, argument := range append(slices.Clip(made.arguments), made.more) {
		if argument != nothing {
			t.to(given, argument)
		}
	}
	for _, returned := range made.returns {
		if made.creates && c.path != nil { // one property may be made of another, as a URL's are
			t.assigned(c.with(nil).maybe(), returned, 0)
		}
		if t.assigned(c, returned, 0); !isText && (builtIn == "" || made.creates) {
			t.written(c, returned, true)
			for _, part := range returned.order {
				if c.mode != hostPart || part.step != "searchParams" {
					t.written(c.maybe(), part, false)
				}
			}
		}
		returned.unit.index()
		for _, h := range returned.handed {
			if fillers[h.name] && h.call != t.sink {
				t.to(c.with(nil).maybe(), h.this)
			}
		}
	}
}

// assigned follows what the unit stores at the end of a path from a node.
func (t *tracer) assigned(c cursor, v *value, depth int) {
	if depth > maxExportDepth || depth > 1 && c.path == nil || len(v.order) == 0 || !t.isNew(c, v) {
		return
	}
	step := c.path.first()
	c.unsure = c.unsure || v.origin == nil && (v.parent != nil || depth > 0)
	for _, child := range v.order {
		next := c
		switch {
		case c.path == nil && (c.mode == wholeValue || c.mode == hostPart && !addressFields[child.step] && child.step != anyName):
			continue
		case c.path == nil:
		case child.step == step:
			next.path = c.path.rest
		case child.step == anyName || step == anyName:
			next = c.with(nil).maybe()
		default:
			continue
		}
		t.stores(next, child)
		t.assigned(next, child, depth+1)
	}
}

// written follows what the unit gives to a node's methods, which it may keep. Of a package's own
// exports, only those count whose names say so.
func (t *tracer) written(c cursor, v *value, all bool) {
	if c.frame, c.path = nil, nil; len(v.order) == 0 || !t.isNew(c.with(t.push(result, nil)), v) {
		return
	}
	for _, method := range v.order {
		writes := writer.MatchString(method.step)
		for _, made := range method.calls {
			if !writes && (!all || dataless[method.step] || visitors[method.step] || textMethods[method.step]) || made == t.sink {
				continue
			}
			next := c
			next.unsure = c.unsure || !writes || !all || c.mode == hostPart
			for _, argument := range append(slices.Clip(made.arguments), made.more) {
				if argument != nothing {
					t.to(next, argument)
				}
			}
		}
	}
}

var schemeOnly = regexp.MustCompile(`^(([a-zA-Z][\w+.-]*:)?/{0,2})$`)

// concat follows the parts of a string. Those after the end of a URL's host cannot choose it.
func (t *tracer) concat(c cursor, parts []Var) {
	if t.opaque(c, "a string that is put together"); c.mode == objectPart || c.mode == wholeValue || c.path.first() == "length" || slices.Contains(t.options, c.path.first()) {
		return
	}
	if c.path.first() == "split" {
		c.mode = anyPart
	}
	c.path = nil
	// before is the text so far, with a letter for each part that is not known.
	before := ""
	for _, part := range parts {
		if c.mode != hostPart {
			t.to(c, part)
			continue
		}
		text, known := t.constant(c.unit, part)
		if !known {
			next := c
			next.unsure = c.unsure || !schemeOnly.MatchString(before) || before == "/"
			t.to(next, part)
			text = "x"
		}
		before += text
		host := before
		if _, after, found := strings.Cut(before, "//"); found && schemeOnly.MatchString(before[:len(before)-len(after)]) {
			host = after
		}
		if strings.ContainsAny(host, "/?#") && !schemeOnly.MatchString(before) {
			return
		}
	}
}

// constant returns the string that a variable is sure to hold.
func (t *tracer) constant(u *unit, v Var) (string, bool) {
	inner := t.newTracer(t.sink, t.counts)
	inner.to(cursor{state: state{unit: u, mode: wholeValue}}, v)
	if inner.run(); inner.doubt != "" || len(inner.literals) != 1 {
		return "", false
	}
	return textIn(inner.literals[0].text)
}
