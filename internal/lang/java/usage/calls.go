package usage

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lang/java/callgraph"
	"salve/internal/lang/java/code"
	"salve/internal/notes"
	"salve/internal/reach"
)

const (
	noOtherWay  = "the note lists every way to meet it"
	trustsOwner = "the operator's settings and the project's own files are not the attacker's"
)

// A named symbol is one of a clause's.
type named struct {
	callgraph.Symbol
	name string
}

// symbols returns those of some names that are on the class path. Misspelt is set if none is, though one's Java package is.
func (c *Checker) symbols(names []string) (found []named, misspelt bool) {
	for _, name := range names {
		s := c.program.Symbol(name)
		if c.program.Exists(s) {
			found = append(found, named{s, name})
		}
		misspelt = misspelt || s.Class != nil || slices.ContainsFunc(c.program.WithPrefix(javaPackage(name)+"."), func(other *callgraph.Class) bool {
			return code.PackageOf(other.Name) == javaPackage(name)
		})
	}
	return found, misspelt && len(found) == 0
}

// javaPackage returns the parts of a name before the first that starts with a capital.
func javaPackage(name string) string {
	for i := 1; i < len(name); i++ {
		if name[i-1] == '.' && 'A' <= name[i] && name[i] <= 'Z' {
			return name[:i-1]
		}
	}
	return name
}

// A candidate is a step that uses a symbol, or that may.
type candidate struct {
	callgraph.Use
	sure bool
}

// candidates returns the steps that refer to a member. The project's come first.
func (c *Checker) candidates(q question, s named, member string) (all []candidate) {
	add := func(uses []callgraph.Use, keep func(*code.Op) (may, sure bool)) {
		for _, use := range uses {
			if use.Op.Ref.Name == member && q.counts(use.In.Definition.Archive, s.Class) {
				if may, sure := keep(use.Op); may {
					all = append(all, candidate{use, sure})
				}
			}
		}
	}
	if member == code.Constructor {
		add(s.Class.Users, func(*code.Op) (bool, bool) { return true, true })
	} else {
		subtypes := c.program.Subtypes(s.Class)
		for _, sub := range subtypes {
			add(sub.Users, func(*code.Op) (bool, bool) { return true, true })
		}
		for _, super := range c.program.Supertypes(s.Class)[1:] {
			add(super.Users, func(op *code.Op) (may, sure bool) {
				targets := c.program.Targets(op)
				inherits := s.Class.IsMade() && op.Kind != code.CallStatic && !super.JDK
				return s.Class.JDK && s.Class.IsLoaded() && super.Name != code.Object || slices.ContainsFunc(targets, func(m *callgraph.Method) bool {
					return slices.Contains(subtypes, m.Class) || inherits && slices.Contains(c.program.Methods(s.Symbol), m)
				}), len(targets) == 1 && slices.Contains(subtypes, targets[0].Class) && !super.JDK
			})
		}
		add(c.program.Untyped[member], func(*code.Op) (bool, bool) { return s.Class.IsMade() || s.Class.JDK, false })
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(c.program.Cost(a.In), c.program.Cost(b.In)) })
	return all
}

func (c *Checker) checkCall(q question) reach.Check {
	symbols, misspelt := c.symbols(q.Call)
	if misspelt {
		return reach.Check{Outcome: reach.Open, Says: "this release lacks " + reach.First(q.Call)}
	}
	var t tally
	assumption := noOtherWay
	for _, s := range symbols {
		for _, use := range c.candidates(q, s, cmp.Or(s.Member, code.Constructor)) {
			// A dependency that only guesses lead to can leave the clause open, and no more.
			hasty := !use.In.Definition.IsOwn() && !c.program.PathTo(use.In).IsProof()
			if use.Op.Kind.IsAccess() || hasty && t.worst.outcome != reach.Refuted {
				continue
			}
			f, operator := c.judgeCall(q, s, use, hasty)
			if t.add(f); operator {
				assumption = noOtherWay + ", and that " + trustsOwner
			}
		}
		c.addUnseenCalls(q, s, &t)
	}
	return c.result(t, "no code calls "+reach.List(q.Call), assumption)
}

// addUnseenCalls adds the calls that are no steps: annotations, and those that reflection or the JDK may make.
func (c *Checker) addUnseenCalls(q question, s named, t *tally) {
	for _, n := range s.Class.Namers {
		if !q.counts(n.Archive, s.Class) {
			continue
		}
		if n.Annotation != nil && s.Member == "" {
			t.add(c.judgeAnnotation(q, s, n))
		} else if n.Dynamic && (n.Archive == nil || s.Member == "" || c.program.IsNamedInText(s.Member)) {
			path := c.pathOf(n, s.name)
			t.add(finding{outcome: reach.Open, says: fmt.Sprintf("%s names %s", who(path), s.Class.Name), path: path})
		}
	}
	calledBack := slices.ContainsFunc(c.program.Methods(s.Symbol), func(m *callgraph.Method) bool {
		return !m.Class.JDK && slices.ContainsFunc(c.overridden(m), func(other *callgraph.Method) bool { return other.Class.JDK })
	})
	for _, use := range s.Class.Users {
		if use.In.Definition.IsOwn() && (calledBack || use.Op.Kind == code.ClassLiteral && (s.Member == "" || c.files.HasWord(s.Member))) {
			path := c.pathAt(use.In, use.Op.Line, s.name)
			t.add(finding{outcome: reach.Open, says: fmt.Sprintf("%s uses %s, and so may call it indirectly", who(path), s.Class.Name), path: path})
			return
		}
	}
}

// A verdict is what one test finds of one call.
type verdict struct {
	outcome  reach.Outcome
	says     string
	attacker *lead
	operator bool
}

func (c *Checker) judgeCall(q question, s named, use candidate, hasty bool) (_ finding, operator bool) {
	f := finding{outcome: reach.Shown, path: c.pathAt(use.In, use.Op.Line, s.name)}
	v := verdict{outcome: reach.Shown}
	if q.HasTest() || len(q.With) > 0 {
		v = c.testCalls(q, use.Use, hasty)
	}
	if v.attacker != nil {
		if f.path = c.pathFrom(v.attacker, s.name); v.attacker.grade != certain {
			f.limit = "that the attacker's data comes to the call is inferred"
		}
	}
	f.outcome, f.says = v.outcome, strings.TrimSuffix(fmt.Sprintf("%s calls %s, and %s", who(f.path), s.name, v.says), ", and ")
	if !use.sure || !use.In.Definition.IsOwn() && (hasty || !f.path.IsProof()) {
		f.outcome, f.says = min(f.outcome, reach.Open), strings.Replace(f.says, " calls ", " may call ", 1)
	}
	return f, v.operator
}

// testCalls returns the worst of what the tests find of the calls that a step stands for.
func (c *Checker) testCalls(q question, use callgraph.Use, hasty bool) verdict {
	b := c.bodyOf(use.In)
	if b == nil || use.Op.Kind.IsLambda() && (use.Op.Ref.Descriptor == "" || slices.ContainsFunc(c.program.Declarations(use.Op), func(m *callgraph.Method) bool {
		return m.Flags.Has(code.Varargs)
	})) {
		return verdict{outcome: reach.Open, says: "its arguments are not known"}
	}
	worst := verdict{outcome: reach.Open}
	for i, at := range b.find(use.Op) {
		all := verdict{outcome: reach.Shown}
		for _, test := range append([]notes.Clause{q.Clause}, q.With...) {
			if !test.HasTest() {
				continue
			}
			v := c.testArguments(b, at, test, hasty)
			if all.says == "" || v.outcome < all.outcome {
				all.outcome, all.says = v.outcome, v.says
			}
			all.attacker, all.operator = cmp.Or(all.attacker, v.attacker), all.operator || v.operator
		}
		if i == 0 || all.outcome > worst.outcome {
			worst = all
		}
	}
	return worst
}

// maxPosition is past any position that a note names.
const maxPosition = 16

// positions returns which of some arguments a test is on, from 0. Known is false if it names a parameter, as bytecode need not.
func positions(argument string, count int) (chosen []int, known bool) {
	for part := range strings.SplitSeq(strings.ReplaceAll(argument, notes.AnyPositional, "1+"), ",") {
		number, open := strings.CutSuffix(part, "+")
		first, err := strconv.Atoi(number)
		if err != nil || first < 1 {
			return nil, false
		}
		for i := first - 1; i < count && (open || i < first); i++ {
			chosen = append(chosen, i)
		}
	}
	return chosen, true
}

func (c *Checker) testArguments(b *body, call int32, test notes.Clause, hasty bool) verdict {
	count := len(arguments(b.ops[call]))
	if b.ops[call].Kind.IsLambda() {
		count = code.Arity(b.ops[call].Ref.Descriptor)
	}
	chosen, known := positions(test.Argument, count)
	if !known {
		return verdict{outcome: reach.Open, says: "its argument " + test.Argument + " is not known by that name"}
	}
	// Source lists the last arguments one by one, where bytecode has an array.
	for _, m := range c.program.Declarations(&b.ops[call]) {
		if last := code.Arity(m.Descriptor) - 1; m.Flags.Has(code.Varargs) {
			if slices.Contains(chosen, last) {
				chosen, _ = positions(fmt.Sprintf("%s,%d+", test.Argument, last+1), count)
			} else if later, _ := positions(test.Argument, count+maxPosition); !b.Definition.Inexact && len(later) > 0 && slices.Max(later) > last {
				chosen = append(chosen, last)
			}
		}
	}
	worst := verdict{says: "it gives no argument " + test.Argument}
	if len(chosen) == 0 && test.Default != "" && c.passes(test, test.Default) {
		return verdict{outcome: reach.Shown, says: "it leaves argument " + test.Argument + " at " + test.Default}
	}
	for i, position := range slices.Compact(slices.Sorted(slices.Values(chosen))) {
		v := c.testValue(b, call, position, test, hasty)
		if v.says = fmt.Sprintf("argument %d %s", position+1, v.says); i == 0 || v.outcome > worst.outcome {
			v.operator = v.operator || worst.operator
			worst = v
		}
	}
	return worst
}

func (c *Checker) testValue(b *body, call int32, position int, test notes.Clause, hasty bool) verdict {
	if test.From == "" {
		found := c.trace(b, call, position, exactly, hasty)
		if slices.ContainsFunc(found.doubtful, func(constant string) bool { return c.passes(test, constant) }) {
			found.unknown = cmp.Or(found.unknown, "it may be a value that is stored elsewhere")
		}
		return c.testConstants(test, found.constants, found.unknown)
	}
	g, is := anyPart, "an attacker's data"
	if test.From == notes.FromOutsideHost {
		g, is = host, "an address whose host an attacker chooses"
	}
	switch found := c.trace(b, call, position, g, hasty); {
	case found.attacker != nil:
		return verdict{outcome: reach.Shown, says: "is " + is, attacker: found.attacker}
	case found.unknown != "":
		return verdict{outcome: reach.Open, says: "may be " + is + ", as " + found.unknown}
	default:
		return verdict{says: "is not " + is, operator: found.operator}
	}
}

func (c *Checker) testConstants(test notes.Clause, constants []string, unknown string) verdict {
	switch at := slices.IndexFunc(constants, func(constant string) bool { return c.passes(test, constant) }); {
	case at >= 0:
		return verdict{outcome: reach.Shown, says: "is " + shown(test, constants[at])}
	case unknown != "" || len(constants) == 0:
		return verdict{outcome: reach.Open, says: strings.TrimSuffix("is not known, as "+unknown, ", as ")}
	}
	return verdict{says: "is " + shown(test, constants[0])}
}

// shown quotes a string only if the note has it too, since any other may be a secret.
func shown(test notes.Clause, constant string) string {
	if strings.HasPrefix(constant, "'") && !slices.Contains(slices.Concat(test.Is, test.IsNot), constant) {
		return "a fixed text"
	}
	return constant
}

// passes reports whether a constant, spelled as in a note, passes a test.
func (c *Checker) passes(test notes.Clause, constant string) bool {
	equals := func(wanted string) bool { return c.isSame(wanted, constant) }
	switch text, isText := unquoted(constant); {
	case test.Matches != "":
		return isText && regexp.MustCompile(test.Matches).MatchString(text) // the note was validated
	case len(test.IsNot) > 0:
		return !slices.ContainsFunc(test.IsNot, equals)
	}
	return slices.ContainsFunc(test.Is, equals)
}

func unquoted(literal string) (text string, isText bool) {
	if len(literal) < 2 || literal[0] != '\'' && literal[0] != '"' {
		return literal, false
	}
	return literal[1 : len(literal)-1], true
}

var asNumber = map[string]string{"true": "1", "false": "0", "True": "1", "False": "0", "None": "null"}

// isSame reports whether a constant is the one that a note names. A class stands for its subtypes, and a field for its value.
func (c *Checker) isSame(wanted, constant string) bool {
	first, firstIsText := unquoted(cmp.Or(asNumber[wanted], wanted))
	second, secondIsText := unquoted(cmp.Or(asNumber[constant], constant))
	if firstIsText || !notes.IsDotted(strings.ReplaceAll(wanted, "$", "")) {
		return first == second && firstIsText == secondIsText
	}
	s := c.program.Symbol(wanted)
	if s.Class == nil {
		return false
	} else if _, field := c.program.Field(code.Ref{Class: s.Class.Name, Name: s.Member}); field != nil && field.Constant != "" && literalOf(field) == constant {
		return true
	}
	other := c.program.Symbol(constant)
	return !secondIsText && other.Class != nil && other.Member == s.Member && slices.Contains(c.program.Supertypes(other.Class), s.Class)
}

// judgeAnnotation tests the elements of an annotation.
func (c *Checker) judgeAnnotation(q question, s named, n callgraph.Namer) finding {
	f := finding{outcome: reach.Shown, path: c.pathOf(n, s.name)}
	f.says = fmt.Sprintf("%s is annotated with %s", who(f.path), s.name)
	for _, test := range append([]notes.Clause{q.Clause}, q.With...) {
		if !test.HasTest() {
			continue
		}
		v := verdict{outcome: reach.Open, says: "is not known"}
		if test.From == "" {
			v = c.testElements(test, n.Annotation, n.Annotation.Type != s.Class.Name)
		}
		f.outcome, f.says = min(f.outcome, v.outcome), fmt.Sprintf("%s, whose %s %s", f.says, test.Argument, v.says)
	}
	if n.Archive != nil {
		f.outcome = min(f.outcome, reach.Open)
	}
	return f
}

// testElements tests a use of an annotation. If that only stands for the one in the clause, it may give values of its own.
func (c *Checker) testElements(test notes.Clause, a *code.Annotation, composed bool) verdict {
	var constants []string
	unknown := ""
	for _, e := range a.Elements {
		switch {
		case test.Argument != notes.AnyPositional && !slices.Contains(strings.Split(test.Argument, ","), e.Name):
		case e.Nested != nil || strings.Contains(e.Text, "${"):
			unknown = "it is settled at run time"
		case e.Class != "":
			constants = append(constants, strings.TrimSuffix(e.Class+"."+e.Text, "."))
		case asNumber[e.Text] != "" || strings.Trim(e.Text, "-0123456789") == "" && e.Text != "" && test.Matches == "":
			constants = append(constants, e.Text)
		default:
			constants = append(constants, "'"+e.Text+"'")
		}
	}
	switch {
	case len(constants) > 0 || unknown != "":
	case test.Default != "":
		constants = []string{test.Default}
	case !composed || !c.program.Class(a.Type).Own:
		return verdict{says: "is not given"}
	}
	return c.testConstants(test, constants, unknown)
}
