package compile

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// A unit is one file that is being compiled.
type unit struct {
	Result
	*compiler
	tree    *syntax.File
	classes []*class
	top     *scope
	// onDemand holds its imports on demand, with those that are implied.
	onDemand []syntax.Import
	// types holds the member types that have been looked for, and with no class what the imports give.
	types    map[typeKey]*class
	reported map[string]bool
	lombok   lombokOptions
}

type typeKey struct {
	within *class
	name   string
}

// root returns the folder in which the file's package starts.
func (u *unit) root() string {
	return strings.TrimSuffix(path.Dir(u.Path)+"/", strings.ReplaceAll(u.tree.Package, ".", "/")+"/")
}

// module returns the folder that holds the file's "src", or else its root.
func (u *unit) module() string {
	root := "/" + u.root()
	if i := strings.LastIndex(root, "/src/"); i >= 0 {
		return root[:i]
	}
	return root
}

// A scope is a link in a chain of declarations, each of which hides those further out. It declares
// a variable or a type by name, or all the members of a class.
type scope struct {
	outer *scope
	unit  *unit
	// class is the innermost one.
	class *class

	name    string
	local   *local
	typ     *typ
	members *class
}

func (s *scope) with(declaration scope) *scope {
	declaration.outer, declaration.unit = s, s.unit
	if declaration.class == nil {
		declaration.class = s.class
	}
	return &declaration
}

func (s *scope) withVariables(variables []*typ) *scope {
	for _, variable := range variables {
		s = s.with(scope{name: variable.name, typ: variable})
	}
	return s
}

// resolve returns the type that source names. That of a nil one is unknown.
func (s *scope) resolve(written *syntax.Type) *typ {
	switch {
	case written == nil:
		return nil
	case written.Name == "?" && written.Bound == nil:
		return anyType
	case written.Super:
		return around(superKind, s.resolve(written.Bound))
	case written.Bound != nil:
		return around(extendsKind, s.resolve(written.Bound))
	}
	t := primitives[written.Name]
	if t == nil {
		t = s.typeNamed(written.Name, written.Line)
	}
	if t.is(classKind) && len(written.Args)+len(written.OuterArgs) > 0 {
		t = &typ{class: t.class, args: s.resolveAll(written.Args), lexical: t.lexical}
		if written.OuterArgs != nil {
			t.outer = &typ{class: s.classNamed(code.PackageOf(written.Name), written.Line), args: s.resolveAll(written.OuterArgs)}
		}
	}
	for range written.Dimensions {
		t = arrayOf(t)
	}
	return t
}

func (s *scope) resolveAll(written []*syntax.Type) []*typ {
	types := make([]*typ, len(written))
	for i, t := range written {
		types[i] = s.resolve(t)
	}
	return types
}

// typeNamed returns the type with a simple or qualified name. One that is missing is reported, and has a stand-in.
func (s *scope) typeNamed(name string, line int32) *typ {
	u := s.unit
	first, rest, isQualified := strings.Cut(name, ".")
	t := s.simpleType(first)
	switch {
	case t == nil && isQualified && (!looksLikeType(first) || u.qualified(name, false) != nil):
		t, rest = u.qualified(name, true).raw, ""
	case t == nil:
		t = u.guess(first).raw
	}
	if rest != "" && t.is(classKind) {
		t = u.nestedType(t.class, rest).raw
	}
	u.report(t, line)
	return t
}

// classNamed is as typeNamed, where only a class makes sense.
func (s *scope) classNamed(name string, line int32) *class {
	if t := s.typeNamed(name, line); t.is(classKind) {
		return t.class
	}
	return s.unit.object.class
}

// simpleType returns the type that one identifier names, or nil.
func (s *scope) simpleType(name string) *typ {
	for at := s; at != nil; at = at.outer {
		if at.typ != nil && at.name == name {
			return at.typ
		}
		if at.members == nil {
			continue
		}
		if k := s.unit.memberType(at.members, name); k != nil {
			return &typ{class: k, lexical: k.enclosing() == at.members}
		}
	}
	if k := s.unit.remember(typeKey{name: name}, s.unit.importedType); k != nil {
		return k.raw
	}
	return nil
}

func (u *unit) remember(key typeKey, look func(typeKey) *class) *class {
	k, known := u.types[key]
	if !known {
		if k = look(key); u.linking == 0 {
			u.types[key] = k
		}
	}
	return k
}

// memberType returns the class of a simple name that another declares or inherits, or nil.
func (u *unit) memberType(within *class, name string) *class {
	return u.remember(typeKey{within, name}, func(typeKey) *class {
		return inherited(within, func(above *class) (*class, code.Flags) {
			if k := u.find(above.name+"$"+name, u); k != nil {
				return k, k.flags
			}
			return nil, 0
		})
	})
}

// qualified returns the class with a name that starts with its package. If there is none, it gives nil,
// or else a stand-in whose package is taken to end before the first capital.
func (u *unit) qualified(name string, standIn bool) *class {
	parts := strings.Split(name, ".")
	top := slices.IndexFunc(parts[1:], looksLikeType) + 1
	if top == 0 {
		top = len(parts) - 1
	}
	k := u.find(strings.Join(parts[:top+1], "."), u)
	for i := 1; k == nil && i < len(parts); i++ {
		if k = u.find(strings.Join(parts[:i+1], "."), u); k != nil {
			top = i
		}
	}
	if k == nil && !standIn {
		return nil
	} else if k == nil {
		k = u.named(strings.Join(parts[:top+1], "."), u)
	}
	return u.nestedType(k, strings.Join(parts[top+1:], "."))
}

// nestedType follows a name with dots from a class, with stand-ins for what is missing.
func (u *unit) nestedType(k *class, name string) *class {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' }) {
		inner := u.memberType(k, part)
		switch {
		case inner != nil:
		case k.guessed:
			inner = u.guess(strings.TrimPrefix(k.name, u.tree.Package+".") + "$" + part)
		default:
			inner = u.named(k.name+"$"+part, u)
		}
		k = inner
	}
	return k
}

// guess returns a stand-in for a class that nothing imports by name. It is put in the file's package.
func (u *unit) guess(name string) *class {
	if single, _ := u.staticImports(name); len(single) > 0 {
		return u.named(single[0].name+"$"+name, u)
	}
	if annotation := u.lombokName(name); annotation != "" {
		return u.named(annotation, u)
	}
	k := u.missingClass(qualify(u.tree.Package, name))
	k.guessed = true
	return k
}

// report notes the use of a type, if it is missing. Lombok's own are not, since what they do is modelled.
func (u *unit) report(t *typ, line int32) {
	if !t.is(classKind) || !t.class.missing || strings.HasPrefix(t.class.name, "lombok.") {
		return
	}
	name := t.class.name
	if t.class.guessed {
		name = strings.TrimPrefix(name, u.tree.Package+".")
	}
	if !u.reported[name] {
		u.reported[name] = true
		u.Unresolved = append(u.Unresolved, Name{name, line})
	}
}

func qualify(pkg, name string) string {
	if pkg == "" {
		return name
	}
	return pkg + "." + name
}

// looksLikeType reports whether a name starts with a capital, as by custom a class's does and a package's does not.
func looksLikeType(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return unicode.IsUpper(first)
}

// looksLikeConstant reports whether a name has no small letter, as by custom a constant's has not.
func looksLikeConstant(name string) bool { return !strings.ContainsFunc(name, unicode.IsLower) }
