package calls

import (
	"go/types"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/tools/go/ssa"
)

// codecName matches the functions that by their name fill or write out a value by
// reflection. Its group is set for those that write.
var codecName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`Unmarshal|Decode|Bind|(Marshal|Encode)`)
})

// codecCalls returns the methods, such as UnmarshalJSON, that a decoder or an
// encoder finds on the parts of a site's arguments.
func (b *builder) codecCalls(site ssa.CallInstruction) []call {
	common := site.Common()
	var calls []call
	for _, arg := range common.Args {
		boxed, ok := arg.(*ssa.MakeInterface)
		if !ok {
			continue
		}
		name := ""
		if common.IsInvoke() {
			name = common.Method.Name()
		} else if callee := common.StaticCallee(); callee != nil {
			name = callee.Name()
		}
		match := codecName().FindStringSubmatch(name)
		if match == nil {
			return nil
		}
		prefix := "Unmarshal"
		if match[1] != "" {
			prefix = "Marshal"
		}
		eachType(boxed.X.Type(), map[*types.Named]bool{}, func(t types.Type) {
			part, named := t.(*types.Named)
			if !named {
				return
			}
			for method := range part.Origin().Methods() {
				// A method with no body is one that no live code selects.
				if fn := b.ssa.FuncValue(method); strings.HasPrefix(method.Name(), prefix) && fn != nil && fn.Blocks != nil {
					calls = append(calls, call{fn, site.Pos(), guessReflected, b.isOwn(site.Parent())})
				}
			}
		})
	}
	return calls
}

// eachType visits the named types and structs that reflection can reach in a value.
func eachType(t types.Type, seen map[*types.Named]bool, visit func(types.Type)) {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if !seen[t] {
			seen[t] = true
			visit(t)
			eachType(t.Underlying(), seen, visit)
		}
	case *types.Struct:
		visit(t)
		for field := range t.Fields() {
			if field.Exported() || field.Embedded() {
				eachType(field.Type(), seen, visit)
			}
		}
	case *types.Map:
		eachType(t.Key(), seen, visit)
		eachType(t.Elem(), seen, visit)
	case interface{ Elem() types.Type }:
		eachType(t.Elem(), seen, visit)
	}
}
