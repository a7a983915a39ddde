package build

import (
	"maps"
	"slices"
	"strings"

	"salve/internal/lang/java/gradle/script"
)

// settle turns a path into a catalog into its entry.
func settle(v value) value {
	if a, ok := v.(accessor); ok {
		return a.entry()
	}
	return v
}

// truth follows Groovy, in which what is null or empty is false.
func truth(v value) (holds, known bool) {
	switch v := v.(type) {
	case bool:
		return v, true
	case null:
		return false, true
	case Text:
		return v.String() != "", true
	}
	return false, false
}

// concatenate is unknown if a part is.
func concatenate(parts ...value) value {
	all := Text{}
	for _, part := range parts {
		switch part := settle(part).(type) {
		case Text:
			all = append(all, part...)
		case *Dependency:
			all = append(all, Plain(part.Name)...)
			if len(part.Version) > 0 {
				all = slices.Concat(all, Plain(":"), part.Version)
			}
		case filePath:
			all = append(all, Plain(treeMark+string(part))...)
		default:
			return nil
		}
	}
	if len(all) > maxSize || len(all.String()) > maxSize {
		return nil
	}
	return all
}

// treeMark starts a path in a string that does not depend on the project's folder.
const treeMark = "\x00"

func add(a, b value) value {
	switch a := a.(type) {
	case list:
		if more, ok := flatten(list{a, b}); ok {
			return more
		}
		return nil
	case table:
		more, ok := b.(table)
		if !ok {
			return nil
		}
		sum := maps.Clone(a)
		maps.Copy(sum, more)
		return sum
	}
	return concatenate(a, b)
}

// flatten opens the lists and bundles among the values. It fails if they hold too much.
func flatten(values list) (flat list, ok bool) {
	room := maxSize
	var open func(list) bool
	open = func(items list) bool {
		for _, item := range items {
			inner, isList := settle(item).(list)
			if room--; room < 0 || isList && !open(inner) {
				return false
			} else if !isList {
				flat = append(flat, settle(item))
			}
		}
		return true
	}
	if !open(values) {
		return list{nil}, false
	}
	return flat, true
}

// texts fails unless all of the values are known strings.
func texts(values list) (all []string, ok bool) {
	flat, ok := flatten(values)
	for _, v := range flat {
		if text, isText := v.(Text); isText {
			all = append(all, text.String())
		} else {
			ok = false
		}
	}
	return all, ok
}

func equal(a, b value) value {
	comparable := func(v value) value {
		switch v := settle(v).(type) {
		case Text:
			return v.String()
		case bool, null, *Project:
			return v
		}
		return nil
	}
	if a, b = comparable(a), comparable(b); a == nil || b == nil {
		return nil
	}
	return a == b
}

func not(v value) value {
	if holds, known := truth(v); known {
		return !holds
	}
	return nil
}

func contains(items, item value) value {
	all, ok := items.(list)
	if !ok {
		return nil
	}
	var found value = false
	for _, other := range all {
		if same := equal(other, item); same == true {
			return true
		} else if same == nil {
			found = nil
		}
	}
	return found
}

func (s scope) operate(n *script.Node) value {
	left := s.eval(n.Args[0])
	holds, known := truth(left)
	switch n.Text {
	case "!":
		return not(left)
	case "?":
		if !known {
			s.doubting().evalAll(n.Args[1:])
			return nil
		} else if holds {
			return s.eval(n.Args[1])
		}
		return s.eval(n.Args[2])
	case "&&", "||", "?:":
		if n.Text == "?:" && left == (outside{}) {
			return asDefault(s.eval(n.Args[1]))
		}
		decides := n.Text != "&&"
		if known && holds == decides {
			return left
		} else if known {
			return s.eval(n.Args[1])
		}
		if right := s.doubting().eval(n.Args[1]); n.Text != "?:" && right == decides {
			return decides
		} else if n.Text != "?:" {
			return nil
		}
		return left
	}
	if len(n.Args) == 1 {
		if n.Text == "*" {
			return left
		}
		return nil
	}
	switch right := s.eval(n.Args[1]); n.Text {
	case "+":
		return add(left, right)
	case "==", "===":
		return equal(left, right)
	case "!=", "!==":
		return not(equal(left, right))
	case "in":
		return contains(right, left)
	case "to":
		if key, ok := left.(Text); ok {
			return table{key.String(): right}
		}
	case "<<":
		s.forget(n.Args[0])
	}
	return nil
}

// forget makes a variable or a property unknown, after something changed it in place.
func (s scope) forget(n *script.Node) {
	if holder := s.variables.holding(n.Text); holder != nil && n.Kind == script.Name {
		holder.values[n.Text] = nil
	} else if _, defined := s.project.property(n.Text); defined {
		s.project.properties[n.Text] = nil
	}
}

// unwrappers are the members that give a provider's value, or the same value in another type.
var unwrappers = strings.Fields("get orNull getOrNull orElse getOrElse toString trim asProvider requiredVersion toList toSet toTypedArray asIterable flatten")

func (s scope) callText(text Text, c call) (value, bool) {
	tests := map[string]func(string, string) bool{
		"startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix, "contains": strings.Contains,
		"equals": func(a, b string) bool { return a == b }, "equalsIgnoreCase": strings.EqualFold,
	}
	if other, ok := c.arg(0).(Text); ok && len(c.args) == 1 && len(c.named) == 0 && tests[c.name] != nil {
		return tests[c.name](text.String(), other.String()), true
	}
	if c.name == "toBoolean" {
		return strings.EqualFold(text.String(), "true"), true
	}
	return nil, false
}

func (s scope) callList(items list, c call) (value, bool) {
	switch {
	case c.name == "contains":
		return contains(items, c.arg(0)), true
	case c.block == nil:
	case c.name == "findAll" || c.name == "filter":
		kept := list{}
		for _, item := range items {
			holds, known := truth(s.invoke(c.block, nil, item))
			if !known {
				return nil, true
			} else if holds {
				kept = append(kept, item)
			}
		}
		return kept, true
	}
	return nil, false
}
