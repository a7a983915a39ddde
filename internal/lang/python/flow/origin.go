package flow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/framework"
	"salve/internal/lang/python/summary"
	"salve/internal/notes"
)

// The sources of outside input, as a justification names them.
const (
	fromRequest = "a request"
	fromNetwork = "the network"
	fromFile    = "a file"
	fromArgv    = "the command line"
	fromStdin   = "standard input"
	fromUser    = "the library's user"
)

// externalSources are the standard library's values and functions that give input.
var externalSources = map[string]string{
	"sys.argv": fromArgv, "sys.stdin": fromStdin, "builtins.input": fromStdin, "builtins.raw_input": fromStdin,
	"builtins.open": fromFile, "io.open": fromFile, "codecs.open": fromFile, "gzip.open": fromFile, "os.read": fromFile, "fileinput.input": fromFile,
	"urllib.request.urlopen": fromNetwork, "cgi.FieldStorage": fromRequest,
}

// attributeSources are attributes that give input on whatever has them.
var attributeSources = map[string]string{
	"request": fromRequest, "rfile": fromRequest, "get_argument": fromRequest, "get_body_argument": fromRequest,
	"recv": fromNetwork, "recvfrom": fromNetwork, "recvmsg": fromNetwork, "receive_text": fromNetwork, "receive_bytes": fromNetwork,
	"read_text": fromFile, "read_bytes": fromFile, "open": fromFile, "parse_args": fromArgv, "parse_known_args": fromArgv,
}

// serverState are the attributes under which a request carries what the server put there.
var serverState = wordSet(`app state config_dict registry`)

// httpClients are the packages whose calls return what a server sent.
var httpClients = wordSet(`requests httpx urllib3 aiohttp`)

// handlerDecorators register a function to be called with outside input.
var handlerDecorators = map[string]string{
	"route": fromRequest, "get": fromRequest, "post": fromRequest, "put": fromRequest, "patch": fromRequest, "delete": fromRequest,
	"websocket": fromRequest, "api_route": fromRequest, "command": fromArgv, "argument": fromArgv, "option": fromArgv,
}

// textMethods return a string made of their receiver and their arguments alone.
var textMethods = wordSet(`format join replace strip lstrip rstrip lower upper title encode decode expandtabs removeprefix removesuffix`)

// sanitizers leave too little of an attacker's data to say that it does harm.
var sanitizers = wordSet(`html.escape xml.sax.saxutils.escape xml.sax.saxutils.quoteattr shlex.quote urllib.parse.quote urllib.parse.quote_plus re.escape
	builtins.int builtins.float builtins.bool builtins.len uuid.UUID hashlib.md5 hashlib.sha1 hashlib.sha256 ipaddress.ip_address`)

// textFunctions do the same with their arguments.
var textFunctions = wordSet(`builtins.str builtins.bytes textwrap.dedent inspect.cleandoc`)

// sourceOf returns the source that fills a parameter, or "".
func (t *tracer) sourceOf(f *frame, p summary.Param) string {
	if t.threat == nil {
		return outsideParameter(f, p)
	}
	switch kind := t.routeTo[f.node]; {
	case kind != "" && kind != framework.Operator && t.isSent(f, p):
		return fromRequest
	case kind != "":
		return ""
	case f.module.isWithin(t.roots.Libraries) && f.module.owner.IsProject() && len(t.roots.Commands) == 0 && f.isPublic() && p.Name != "self" && p.Name != "cls":
		return cmp.Or(outsideParameter(f, p), fromUser)
	}
	return outsideParameter(f, p)
}

// outsideParameter returns the source that fills a parameter of a handler, or "".
func outsideParameter(f *frame, p summary.Param) string {
	if !f.module.owner.IsProject() || p.Name == "self" || p.Name == "cls" {
		return ""
	}
	if p.Name == "request" || p.Name == "req" || p.Name == "environ" || strings.HasSuffix(p.Type, "Request") {
		return fromRequest
	}
	// What has a computed default, such as Depends(...), is injected and not sent.
	if slices.ContainsFunc(f.made.Args, func(d summary.Arg) bool { return d.Name == p.Name && d.Reg >= 0 }) {
		return ""
	}
	if len(f.callers) == 0 && f.def.Params[0].Name == "request" {
		return fromRequest // the parts of a Django view's URL
	}
	code := f.parent.def.Code
	definition := func(r summary.Reg) summary.Instr {
		if i := slices.IndexFunc(code, func(in summary.Instr) bool { return in.Dst == r }); i >= 0 {
			return code[i]
		}
		return summary.Instr{}
	}
	decorated := f.made.Dst
	for _, in := range code {
		if in.Op != summary.Call || in.Flags&summary.Decorator == 0 || len(in.Args) != 1 || in.Args[0].Reg != decorated {
			continue
		}
		decorator := definition(in.A)
		if decorator.Op == summary.Call {
			decorator = definition(decorator.A)
		}
		if source := handlerDecorators[decorator.Name]; source != "" {
			return source
		}
		decorated = in.Dst
	}
	return ""
}

// origin tells whether an instruction gives a constant or outside input.
func (t *tracer) origin(in instruction) demand {
	f := in.frame
	if t.threat != nil {
		if d, isSetting := t.setting(in); isSetting {
			return d
		}
	}
	if source := t.source(in); source != "" && f.module.owner.IsProject() {
		if t.threat != nil && t.isOperators(f) && (source == fromArgv || source == fromStdin) {
			return t.trust("the input of a management command")
		}
		d := t.outside(source, in.site())
		if source == fromFile {
			// A file may be the application's own. It is input for sure when its name is.
			d.floor = Open
			if in.Op == summary.Attr {
				d.join(t.register(f, in.A))
			}
		}
		return d
	}
	if in.Op == summary.Attr && t.threat != nil && f.module.owner.IsProject() && t.Has(t.reg(f, in.A), t.unknown.id) {
		if fact := t.storedField(in.Name); fact != "" {
			return demand{floor: Shown, fact: fact}
		}
	}
	if d, ok := t.variable(in); ok {
		if in.Op == summary.Attr && d.floor == Open && t.threat != nil {
			d.join(t.register(f, in.A))
		}
		return d
	}
	switch in.Op {
	case summary.Attr, summary.Item, summary.Slice:
		if in.Op == summary.Attr && serverState[in.Name] {
			return untraced
		}
		if in.Op == summary.Item && in.B == summary.Nothing && t.threat != nil && t.listsConstants(f, in.A) {
			return demand{fact: "is a constant"}
		}
		return t.partOf(f, in.A)
	case summary.Derive, summary.Operate, summary.Collect:
		if in.Flags&summary.AfterBase != 0 && t.clause.From == notes.FromOutsideHost {
			return t.base(f, in.Args[0].Reg)
		}
		d := t.arguments(in)
		// Nothing can add to a container that is written out as an argument.
		if users := t.code(f).readers[in.Dst]; in.Flags&summary.Pure == 0 && (t.threat == nil || len(users) != 1 || users[0].Op != summary.Call) {
			d.raise(Open, "")
		}
		if in.Flags&summary.FixedHost != 0 || in.Flags&summary.Operator != 0 && len(in.Args) > 0 && t.fixesHost(f, in.Args[0].Reg) {
			return t.withFixedHost(d)
		}
		return d
	case summary.Call:
		return t.result(in)
	}
	return untraced
}

// listsConstants reports whether a register is a module's tuple or list of literals, which nothing is seen to add to.
func (t *tracer) listsConstants(f *frame, r summary.Reg) bool {
	read, m := t.writer(f, r), f.module
	if _, bound := m.bindings[read.Name]; read.Op != summary.Global || !bound || m.patched[read.Name] || m.patched[anyName] {
		return false
	}
	return !slices.ContainsFunc(t.instructions(summary.SetGlobal, read.Name), func(store instruction) bool {
		if store.frame.module != m || store.A < 0 {
			return false
		}
		list := t.writer(store.frame, store.A)
		return list.Op != summary.Collect || list.Name != summary.List || len(list.Args) == 0 || t.mayGrow(list) ||
			slices.ContainsFunc(list.Args, func(item summary.Arg) bool { return item.Reg >= 0 })
	})
}

// partOf traces something taken out of a value, which is input if the value is.
func (t *tracer) partOf(f *frame, r summary.Reg) demand {
	d := t.register(f, r)
	d.raise(Open, "")
	return d
}

func (t *tracer) arguments(in instruction) demand {
	d := demand{fact: "is a constant"}
	for _, arg := range in.Args {
		d.join(t.register(in.frame, arg.Reg))
	}
	return d
}

// source returns the kind of input that an instruction reads, or "".
func (t *tracer) source(in instruction) string {
	if in.Op != summary.Attr && in.Op != summary.Global {
		return ""
	}
	for _, v := range t.valuesOf(t.reg(in.frame, in.Dst)) {
		if source := externalSources[v.path]; source != "" {
			return source
		}
		if v.frame != nil && httpClients[v.frame.module.owner.Package.Name] && (in.Name == "request" || handlerDecorators[in.Name] == fromRequest) {
			return fromNetwork
		}
	}
	if in.Op == summary.Global {
		if in.Name == "request" && slices.ContainsFunc(t.denote(in, 0), func(sym Symbol) bool { return sym.kind == variableSymbol && !sym.module.owner.IsProject() }) {
			return fromRequest
		}
		return ""
	}
	for _, v := range t.valuesOf(t.reg(in.frame, in.A)) {
		if source := externalSources[v.path+"."+in.Name]; source != "" {
			return source
		}
		if v.kind == externalValue || v.kind == moduleValue && (in.Name != "request" || v.module.owner.IsProject()) {
			return ""
		}
	}
	return attributeSources[in.Name]
}

// result traces what a call returns.
func (t *tracer) result(in instruction) demand {
	f := in.frame
	callees := t.valuesOf(t.reg(f, in.A))
	if len(callees) > 0 && !slices.ContainsFunc(callees, func(v *value) bool { return v.frame == nil || !v.frame.module.owner.IsProject() }) {
		var d demand
		for _, callee := range callees {
			d.join(t.returned(in, callee))
		}
		return d
	}
	if len(callees) == 1 && textFunctions[callees[0].path] {
		return t.arguments(in)
	}
	at := slices.IndexFunc(f.def.Code, func(callee summary.Instr) bool { return callee.Dst == in.A })
	if at >= 0 && f.def.Code[at].Op == summary.Attr && textMethods[f.def.Code[at].Name] {
		d := t.arguments(in)
		d.join(t.register(f, f.def.Code[at].A))
		if f.def.Code[at].Name == "format" && t.fixesHost(f, f.def.Code[at].A) {
			return t.withFixedHost(d)
		}
		return d
	}
	if t.threat != nil && slices.ContainsFunc(callees, func(v *value) bool { return sanitizers[v.path] }) {
		return untraced
	}
	// A method of input returns input, and so does a decoder in the standard library.
	// A form, a model or a validator holds what it is given.
	if slices.ContainsFunc(callees, func(v *value) bool { return v.kind == classValue && t.inheritsNamed(v.class, t.model.Forms) }) {
		return t.outside(fromRequest, in.site())
	}
	d := t.partOf(f, in.A)
	if isSpelled(t.spelling(f, in.A), t.model.Validators) || slices.ContainsFunc(callees, func(v *value) bool {
		return v.kind == externalValue && behaviours[v.path] != inspects || v.kind == classValue && t.threat != nil && v.class.frame.module.owner.IsProject() && v.class.fillsFields()
	}) {
		d.join(t.arguments(in))
	}
	return d
}

// returned traces the result of one of the project's functions, at one call.
func (t *tracer) returned(in instruction, callee *value) demand {
	if t.depth++; t.depth > maxCallDepth {
		t.depth--
		return untraced
	}
	defer func() { t.depth-- }()
	d := t.trace(callee.frame, summary.Result, t.clause)
	c := caller{frame: in.frame, call: in.Instr}
	if callee.kind == boundValue {
		c.bound = 1
	}
	d.clause = t.clause
	passed := t.pass(d, callee.frame, c)
	passed.raise(d.floor, d.fact)
	return passed
}

// fixesHost reports whether a register is a literal, or a module's variable set
// to one, that starts with a URL's whole host.
func (t *tracer) fixesHost(f *frame, r summary.Reg) bool {
	if literal, ok := r.Literal(); ok {
		return summary.Origin(strings.TrimPrefix(f.module.code.Literals[literal], `"`)) != ""
	}
	return slices.ContainsFunc(f.def.Code, func(read summary.Instr) bool {
		return read.Dst == r && read.Op == summary.Global && slices.ContainsFunc(t.instructions(summary.SetGlobal, read.Name), func(store instruction) bool {
			_, literal := store.A.Literal()
			return literal && store.frame.module == f.module && t.fixesHost(store.frame, store.A)
		})
	})
}

var schemeOnly = regexp.MustCompile(`^"\w+:/*"$`)

// base traces the start of a URL, which decides its host unless it is no more than a scheme.
func (t *tracer) base(f *frame, r summary.Reg) demand {
	outer := t.inBase
	t.inBase = true
	d := t.register(f, r)
	t.inBase = outer
	if d.floor == Refuted && len(d.inputs) == 0 {
		return t.trust("a URL whose host is fixed")
	}
	return d
}

// withFixedHost leaves a URL open if input only follows its host, since the flaw
// may lie in how a host is read.
func (t *tracer) withFixedHost(d demand) demand {
	if t.clause.From == notes.FromOutsideHost {
		return t.trust("a URL whose host is fixed")
	}
	if d.floor == Refuted && len(d.inputs) == 0 {
		return d
	}
	return demand{floor: Open, fact: "is from a URL whose host is fixed"}
}
