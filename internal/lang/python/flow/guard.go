package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/summary"
	"salve/internal/version"
)

// executeAll runs some of a function's instructions. Those behind a guard wait until it may hold.
func (s *Solver) executeAll(f *frame, code []summary.Instr, again bool) {
	for i := 0; i < len(code); i++ {
		in := &code[i]
		if in.Op != summary.Guard {
			if !again || !isAlias(in) {
				s.execute(f, in)
			}
			continue
		}
		block := code[i+1 : i+1+int(in.B)]
		i += len(block)
		if !again {
			// Code after the block may use the registers that these set.
			for j := range block {
				if isAlias(&block[j]) {
					s.execute(f, &block[j])
				}
			}
		}
		s.guard(f, in, block)
	}
}

func isAlias(in *summary.Instr) bool { return in.Op == summary.Global || in.Op == summary.Outer }

// guard runs a block once its condition may hold. The project's own conditions always may, as
// its operators can edit them.
func (s *Solver) guard(f *frame, in *summary.Instr, block []summary.Instr) {
	switch {
	case f.module.owner.IsProject() || in.Name != "" && s.admitsVersion(in.Name):
		s.executeAll(f, block, true)
	case in.Name != "":
		// What is imported must not rest on the version, so that "never loaded" assumes nothing.
		s.trustsVersion = true
		for i := range block {
			if block[i].Op == summary.Import {
				s.importName(f.module, block[i].Name, f.at(&block[i]).as(direct), nothing)
			}
		}
	default:
		ran := false
		s.watch(s.reg(f, in.A), func(*value) {
			if !ran {
				ran = true
				s.started = append(s.started, func() { s.executeAll(f, block, true) })
			}
		})
	}
}

// admitsVersion reports whether the interpreter may pass a test such as ">=3.11".
func (s *Solver) admitsVersion(test string) bool {
	bound, atLeast := strings.CutPrefix(test, ">=")
	order, err := version.Compare(ecosystem.PyPI, s.roots.Python, strings.TrimPrefix(bound, "<"))
	return err != nil || atLeast == (order >= 0)
}

// assigned returns what a module's variable or an attribute holds once it is assigned a register.
// None and False are only a default there, which an operator or a setting may replace.
func (s *Solver) assigned(f *frame, r summary.Reg) Var {
	if r < 0 {
		return s.scalarVar
	}
	return s.reg(f, r)
}

// Assumption returns what finding no path to a symbol assumes of types and versions, or "".
func (s *Solver) Assumption(sym Symbol) string {
	switch {
	case s.trustsVersion:
		return "it runs on Python " + s.roots.Python + ", as its environment does"
	case s.trustsTypes && slices.ContainsFunc(sym.holder().classes(), func(c *class) bool { return c.escaped }):
		return "objects are of the types that annotations declare"
	}
	return ""
}
