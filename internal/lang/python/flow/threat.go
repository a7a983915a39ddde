package flow

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/framework"
	"salve/internal/lang/python/summary"
)

// What a verdict says when it leans on the threat model.
const (
	TrustsOperator = "the operator is trusted, and with them the settings, the environment, management commands and fixed hosts"
	InfersData     = "the attacker's data is followed there by the name of a field or a variable"
)

// A threat records how a trace has used the threat model, by which an attacker controls
// requests and what they store, and the operator is trusted.
type threat struct {
	trusted bool
	// stored holds how each field that was asked for gets an attacker's data, or "".
	stored map[string]string
	// contradicted holds, by a setting's name, what a project's code gives it of an attacker's data.
	contradicted map[string]demand
}

func (t *threat) isInferred(says string) bool {
	for _, fact := range t.stored {
		if fact != "" && strings.Contains(says, fact) {
			return true
		}
	}
	return false
}

// requestVariable matches the variables in which CGI and sshd pass on what a client sent.
var requestVariable = regexp.MustCompile(`^(HTTP_|QUERY_STRING|PATH_INFO|REQUEST_|CONTENT_|SSH_ORIGINAL_COMMAND)`)

// isSent reports whether a framework fills a parameter of a route's function from the request.
func (s *Solver) isSent(f *frame, p summary.Param) bool {
	if p.Name == "self" || p.Name == "cls" || p.Name == "context" {
		return false
	}
	for _, d := range f.made.Args {
		if d.Name == p.Name && d.Reg >= 0 {
			return isSpelled(s.spelling(f.parent, s.writer(f.parent, d.Reg).A), s.model.Inputs)
		}
	}
	// An alias, or a class such as a database session, stands for something that is injected.
	return p.Type == "" || !slices.ContainsFunc(s.denoteName(f.module, p.Type), func(sym Symbol) bool {
		top, _, _ := strings.Cut(sym.module.Name, ".")
		if sym.module.owner.IsProject() {
			return sym.kind == variableSymbol
		}
		return !slices.ContainsFunc(framework.Models(), func(m framework.Model) bool { return slices.Contains(m.Modules, top) })
	})
}

// isOperators reports whether a function is a management command, whose input is the operator's.
func (s *Solver) isOperators(f *frame) bool {
	return s.isService && s.routeTo[f.node] == framework.Operator
}

// trust returns the demand of a value that the operator gives.
func (t *tracer) trust(what string) demand {
	t.threat.trusted = true
	return demand{fact: "is " + what}
}

// setting traces a read of one of the operator's settings, if an instruction is one.
func (t *tracer) setting(in instruction) (d demand, isSetting bool) {
	key, fallback, isSetting := t.readsSetting(in, 0)
	if !isSetting || requestVariable.MatchString(key) {
		return d, false
	}
	d = t.trust("the operator's setting " + key)
	for _, arg := range fallback {
		d.join(t.register(in.frame, arg.Reg))
	}
	for _, given := range []demand{t.givenToSettings()[key], t.givenToSettings()[anyName]} {
		d.raise(given.floor, given.fact)
	}
	return d, true
}

// readsSetting returns the name of the setting that an instruction reads, and the arguments that stand in for it.
func (s *Solver) readsSetting(in instruction, depth int) (key string, fallback []summary.Arg, ok bool) {
	f := in.frame
	switch {
	case in.Op == summary.Attr && in.Flags&summary.OnlyCalled == 0:
		return in.Name, nil, s.holdsSettings(f, in.A, depth)
	case in.Op == summary.Item:
		key = f.module.code.Key(in.B)
		return key, nil, key != "" && s.holdsSettings(f, in.A, depth)
	case in.Op != summary.Call || len(in.Args) == 0:
		return "", nil, false
	}
	args, callee := in.Args, s.writer(f, in.A)
	switch {
	case callee.Op == summary.Global && callee.Name == "getattr" && len(args) > 1:
		ok, args = s.holdsSettings(f, args[0].Reg, depth), args[1:]
	case callee.Op == summary.Attr && callee.Name == "get":
		ok = s.holdsSettings(f, callee.A, depth)
	default:
		ok = s.holdsOnly(f, in.A, func(v *value) bool { return v.path == "os.getenv" })
	}
	key = f.module.code.Key(args[0].Reg)
	return key, args[1:], ok && key != ""
}

func (s *Solver) holdsOnly(f *frame, r summary.Reg, test func(*value) bool) bool {
	return s.holds(s.reg(f, r), test) && !s.holds(s.reg(f, r), func(v *value) bool { return !test(v) })
}

// holdsSettings reports whether a register is the environment, a framework's settings, or a part of those.
func (s *Solver) holdsSettings(f *frame, r summary.Reg, depth int) bool {
	if s.holdsOnly(f, r, func(v *value) bool { return v.path == "os.environ" }) {
		return true
	}
	in := s.writer(f, r)
	if in.Op == summary.Move && in.A != summary.Nothing && depth < maxDenoted {
		return int(r-summary.FirstParam) >= len(f.def.Params) && s.holdsSettings(f, in.A, depth+1)
	}
	// A metaclass makes an instance of a settings class unknown too.
	isInstance := func(v *value) bool { return v.kind == instanceValue && s.inheritsNamed(v.class, s.model.Settings) }
	if (in.Op == summary.Global || in.Op == summary.Call || s.spelling(f, r) == "self" || strings.HasSuffix(s.spelling(f, r), "settings")) && s.holds(s.reg(f, r), isInstance) {
		return true
	}
	for _, name := range s.model.Settings {
		if in.Name == summary.LastPart(name) {
			if t := s.target(name); t != nil && s.isRead(t, in) {
				return true
			}
		}
	}
	if depth >= maxDenoted {
		return false
	}
	_, _, isPart := s.readsSetting(in, depth+1)
	return isPart
}

// mayHoldSettings is holdsSettings for a register that may also hold something else, such as a helper's parameter.
func (s *Solver) mayHoldSettings(f *frame, r summary.Reg) bool {
	return s.holdsSettings(f, r, 0) || s.holds(s.reg(f, r), func(v *value) bool {
		return v.path == "os.environ" || v.kind == instanceValue && s.inheritsNamed(v.class, s.model.Settings)
	})
}

// givenToSettings finds the settings in which the project's code may store an attacker's data.
func (t *tracer) givenToSettings() map[string]demand {
	if t.threat.contradicted != nil {
		return t.threat.contradicted
	}
	t.threat.contradicted = map[string]demand{}
	for _, store := range t.settingStores() {
		key, given := store.Name, []summary.Arg{{Reg: store.B}}
		if store.Op != summary.SetAttr {
			key, given = store.frame.module.code.Key(store.B), store.Args
		}
		if key == "" {
			key = anyName
		}
		for _, arg := range given {
			// What start-up code computes is the operator's, and what a route does may not be.
			d, path := t.fresh().elsewhere(store.frame, arg.Reg), t.attackPath(store.frame.node)
			if d.floor > t.threat.contradicted[key].floor && (d.floor == Shown || t.isService && !path.unexposed && (!path.Guessed() || path.inferred)) {
				t.threat.contradicted[key] = d
			}
		}
	}
	return t.threat.contradicted
}

// settingStores returns the project's instructions that change a setting.
func (s *Solver) settingStores() []instruction {
	if s.toSettings != nil {
		return s.toSettings
	}
	s.toSettings = []instruction{}
	for _, f := range s.projectFrames() {
		for i := range f.def.Code {
			in := instruction{&f.def.Code[i], f}
			changes := in.Op == summary.Attr && in.Flags&summary.OnlyCalled != 0 && (in.Name == "update" || in.Name == "setdefault" || in.Name == "from_mapping")
			switch {
			case changes && s.mayHoldSettings(f, in.A):
				s.toSettings = append(s.toSettings, instruction{&f.def.Code[in.B], f})
			case (in.Op == summary.SetAttr || in.Op == summary.SetItem) && s.mayHoldSettings(f, in.A),
				in.Op == summary.Call && len(in.Args) == 3 && s.spelling(f, in.A) == "setattr" && s.mayHoldSettings(f, in.Args[0].Reg):
				s.toSettings = append(s.toSettings, in)
			}
		}
	}
	return s.toSettings
}

// fresh returns a tracer of the same clause that has seen nothing.
func (t *tracer) fresh() *tracer {
	return &tracer{inquiry: t.inquiry, clause: t.clause, seen: map[register]bool{}}
}
