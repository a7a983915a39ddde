package compile

import (
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/java/code"
)

var kindNames = strings.Fields(`- string class new cast mention static virtual special lambda-static lambda-virtual lambda-special
	get-static get set-static set parameter literal join concat derive store return unknown`)

// shorten drops the packages that the tests use most.
var shorten = strings.NewReplacer("java.lang.", "", "java/lang/", "", "java.util.function.", "", "java/util/function/", "", "java.util.", "", "java/util/", "")

// spellOp writes a step with its arguments written out in it. A step within itself is "loop".
func spellOp(body []code.Op, index int32, open map[int32]bool) string {
	op := body[index]
	switch {
	case open[index]:
		return "loop"
	case op.Kind == code.String:
		return fmt.Sprintf("%q", op.Text)
	case op.Kind == code.Literal:
		return op.Text
	case op.Kind == code.Parameter:
		return "p" + op.Text
	}
	open[index] = true
	defer delete(open, index)
	text := kindNames[op.Kind]
	if op.Ref.Name != "" {
		text += " " + op.Ref.Class + "." + op.Ref.Name + op.Ref.Descriptor
	} else if op.Ref.Class != "" {
		text += " " + op.Ref.Class
	}
	if op.Text != "" {
		text += " as " + op.Text
	}
	if len(op.Args) > 0 {
		text += "{" + list(op.Args, ", ", func(arg int32) string { return spellOp(body, arg, open) }) + "}"
	}
	return text
}

// listing writes a line for each declaration and each step.
func listing(results []Result) (lines []string) {
	for _, r := range results {
		for _, name := range r.Unresolved {
			lines = append(lines, fmt.Sprintf("unresolved %s at %d", name.Text, name.Line))
		}
		for _, class := range r.Classes {
			declare := func(text string, d code.Declaration) {
				if lines = append(lines, text); d.Signature != "" {
					lines = append(lines, text+" is "+d.Signature)
				}
				for _, a := range d.Annotations {
					lines = append(lines, text+" "+spellAnnotation(a))
				}
			}
			declare(fmt.Sprint(class.Name, " extends ", class.Super, class.Interfaces), class.Declaration)
			if in := class.Within; in.Class != "" {
				lines = append(lines, class.Name+" within "+in.Class+"."+in.Name+in.Descriptor)
			}
			for _, f := range class.Fields {
				declare(strings.TrimSpace(class.Name+"."+f.Name+" "+f.Descriptor+" "+f.Constant), f.Declaration)
			}
			for _, m := range class.Methods {
				declare(class.Name+"."+m.Name+m.Descriptor, m.Declaration)
				for i := range m.Body {
					lines = append(lines, class.Name+"."+m.Name+": "+spellOp(m.Body, int32(i), map[int32]bool{}))
				}
			}
		}
	}
	for i, line := range lines {
		lines[i] = shorten.Replace(line)
	}
	return lines
}

func spellAnnotation(a code.Annotation) string {
	return "@" + a.Type + "(" + list(a.Elements, ", ", func(e code.Element) string {
		if e.Nested != nil {
			return e.Name + "=" + spellAnnotation(*e.Nested)
		}
		return e.Name + "=" + strings.TrimSpace(e.Class+" "+e.Text)
	}) + ")"
}

// malformed says what in a result breaks the rules of package code, if anything does.
func malformed(r Result) string {
	arguments := map[code.Kind]int{code.Cast: 1, code.GetField: 1, code.SetStatic: 1, code.SetField: 2, code.Store: 2, code.Return: 1}
	for _, class := range r.Classes {
		for _, m := range class.Methods {
			for _, op := range m.Body {
				count, fixed := arguments[op.Kind]
				outside := slices.ContainsFunc(op.Args, func(arg int32) bool { return arg < 0 || int(arg) >= len(m.Body) })
				if class.Line == 0 || m.Line == 0 || op.Line == 0 || outside || fixed && len(op.Args) != count || op.Kind == code.Parameter && op.Text == "" {
					return fmt.Sprintf("%s.%s at line %d has %+v", class.Name, m.Name, m.Line, op)
				}
			}
		}
	}
	return ""
}
