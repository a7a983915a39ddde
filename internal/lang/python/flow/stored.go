package flow

import (
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/summary"
)

// storedField says how a field of one of the project's models gets an attacker's data, or
// returns "". It goes by the field's name, as an ORM hides which model a row is of.
func (t *tracer) storedField(name string) string {
	if fact, known := t.threat.stored[name]; known {
		return fact
	}
	if t.threat.stored == nil {
		t.threat.stored = map[string]string{}
	}
	t.threat.stored[name] = ""
	if !t.isModelField(name) {
		return ""
	}
	for _, store := range t.assignments(name) {
		if store.Op == summary.Call && !t.makesRow(store.instruction) || store.Op != summary.Call && store.Op != summary.SetAttr {
			continue
		}
		if path := t.attackPath(store.frame.node); path.unexposed || path.Guessed() && !path.inferred {
			continue
		}
		if d := t.fresh().elsewhere(store.frame, store.value); d.floor == Shown && strings.Contains(d.fact, fromRequest) {
			t.threat.stored[name] = "comes from a request, by way of the field " + name + " (" + t.where(store.site()) + ")"
			break
		}
	}
	return t.threat.stored[name]
}

func (s *Solver) isModelField(name string) bool {
	return slices.ContainsFunc(s.owner(s.program.Project).modules, func(m *module) bool {
		return slices.ContainsFunc(m.classes, func(c *class) bool {
			field := c.members[name]
			return field != nil && !field.def && !field.plain && c.fillsFields() && !s.isNumeric(c, name)
		})
	})
}

var numericColumn = regexp.MustCompile(`(?i)(decimal|numeric|integer|float|bool|date|time|duration|uuid|foreignkey|onetoone)\w*$`)

// isNumeric reports whether a model declares a field by a kind of column that holds no text.
func (s *Solver) isNumeric(c *class, name string) bool {
	f, at := c.frame, slices.IndexFunc(c.def.Members, func(b summary.Binding) bool { return b.Name == name })
	if at < 0 {
		return false // other code adds it
	}
	column := s.writer(f, s.writer(f, c.def.Members[at].Reg).A)
	return column.Op == summary.Call && slices.ContainsFunc(column.operands(), func(r summary.Reg) bool { return numericColumn.MatchString(s.spelling(f, r)) })
}

var rowMakers = wordSet(`create get_or_create update_or_create update`)

func (s *Solver) makesRow(call instruction) bool {
	return rowMakers[summary.LastPart(s.spelling(call.frame, call.A))] ||
		s.holds(s.reg(call.frame, call.A), func(v *value) bool { return v.kind == classValue && v.class.frame.module.owner.IsProject() })
}

// An assignment gives a name a value: as a variable, an attribute, a key or a keyword.
type assignment struct {
	instruction
	value summary.Reg
}

// assignments returns those to a name in the project's production code.
func (s *Solver) assignments(name string) []assignment {
	if s.byAssignee != nil {
		return s.byAssignee[name]
	}
	s.byAssignee = map[string][]assignment{}
	for _, f := range s.projectFrames() {
		for i := range f.def.Code {
			in := instruction{&f.def.Code[i], f}
			add := func(name string, value summary.Reg) {
				s.byAssignee[name] = append(s.byAssignee[name], assignment{in, value})
			}
			switch in.Op {
			case summary.SetGlobal:
				add(in.Name, in.A)
			case summary.SetAttr:
				add(in.Name, in.B)
			case summary.SetItem:
				if len(in.Args) > 0 {
					add(f.module.code.Key(in.B), in.Args[0].Reg)
				}
			case summary.MakeClass:
				for _, b := range f.module.code.Classes[in.B].Members {
					add(b.Name, b.Reg)
				}
			case summary.Call, summary.Collect:
				for _, arg := range in.Args {
					if arg.Kind == summary.Named {
						add(arg.Name, arg.Reg)
					}
				}
			}
		}
	}
	return s.byAssignee[name]
}
