//go:build integration

package compile

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/jdk"
)

// A comparison sets the classes from source beside those that javac made of it.
type comparison struct {
	source, bytecode []*code.Class
	// lookup gives any class of the bytecode or the class path.
	lookup func(string) *code.Class
}

var (
	numbered   = regexp.MustCompile(`\$\d+`)
	lambdaName = regexp.MustCompile(`^lambda\$(.+?)\$([0-9a-f]+\$)?\d+$`)
	// helper matches what javac writes for boxing, concatenation, switches, assertions, and nested classes.
	helper = regexp.MustCompile(`^java\.lang\.(Boolean|Byte|Character|Short|Integer|Long|Float|Double|Number)\.(valueOf\(.\)|\w+Value\(\)|TYPE)` +
		`|^java\.lang\.(Void\.TYPE|MatchException\.|runtime\.|String\.valueOf\(Ljava/lang/Object|Throwable\.(addSuppressed|toString)\(|Class\.desiredAssertionStatus)` +
		`|^java\.lang\.(StringBuilder\.(<init>\(\)|append|toString|$)|String\.(hashCode|equals)\(|IncompatibleClassChangeError\.)` +
		`|^java\.util\.Objects\.(requireNonNull\(Ljava/lang/Object;\)|checkIndex)|\.(this\$\d|\$assertionsDisabled|\$SwitchMap|\$values|access\$\d|ordinal\(\)|val\$)` +
		`|^java\.lang\.(invoke\.ConstantBootstraps|constant\.ClassDesc\.of|Enum\$EnumDesc\.of)|\.clone\(\)Ljava/lang/Object;$|\.lambda\$`)
)

// unnumbered gives all the local classes of one class the same name, since javac numbers them in an order of its own.
func unnumbered(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	return numbered.ReplaceAllLiteralString(text, "$0")
}

// isRedundant reports whether a method is a bridge to a superclass's, where a superclass already has one that does the same.
func (c comparison) isRedundant(class *code.Class, m code.Method) bool {
	if !m.Flags.Has(code.Bridge) || !slices.ContainsFunc(m.Body, func(op code.Op) bool { return op.Kind == code.CallSpecial }) {
		return false
	}
	for class = c.class(class.Super); class != nil; class = c.class(class.Super) {
		if slices.ContainsFunc(class.Methods, func(other code.Method) bool { return other.Name == m.Name && other.Descriptor == m.Descriptor }) {
			return true
		}
	}
	return false
}

func (c comparison) class(name string) *code.Class { return cmp.Or(c.lookup(name), jdk.Class(name)) }

// stepsByMethod gathers the steps on members by class and method name, with a lambda's under the method that it is in.
func (c comparison) stepsByMethod(classes []*code.Class) map[string][]code.Op {
	all := map[string][]code.Op{}
	for _, class := range classes {
		for _, m := range class.Methods {
			if c.isRedundant(class, m) {
				continue
			}
			name := m.Name
			if match := lambdaName.FindStringSubmatch(name); match != nil {
				name = strings.NewReplacer("<new>", code.Constructor, "<static>", code.Initializer).Replace("<" + match[1] + ">")
			}
			key := unnumbered(class.Name) + "." + strings.Trim(name, "<>")
			for _, op := range m.Body {
				if op.Kind == code.New || op.Kind.IsCall() || op.Kind.IsLambda() || op.Kind.IsAccess() {
					all[key] = append(all[key], op)
				}
			}
		}
	}
	return all
}

// misses returns the calls, instantiations and field accesses in the bytecode that no step from source covers in the same method.
func (c comparison) misses() (missed []string, checked int) {
	ours := c.stepsByMethod(c.source)
	for method, ops := range c.stepsByMethod(c.bytecode) {
		for _, theirs := range ops {
			text := theirs.Ref.Class + "." + theirs.Ref.Name + theirs.Ref.Descriptor
			if helper.MatchString(text) || helper.MatchString(method) || strings.Contains(method, "$deserializeLambda$") {
				continue
			}
			if checked++; !slices.ContainsFunc(ours[method], func(op code.Op) bool { return c.covers(op, theirs) }) {
				missed = append(missed, fmt.Sprintf("%s:%d: %s %s", method, theirs.Line, kindNames[theirs.Kind], text))
			}
		}
	}
	slices.Sort(missed)
	return slices.Compact(missed), checked
}

func (c comparison) covers(ours, theirs code.Op) bool {
	// javac turns some method references into lambdas.
	if ours.Kind.IsLambda() && !theirs.Kind.IsLambda() {
		if ours.Kind -= code.LambdaStatic - code.CallStatic; theirs.Kind == code.New && ours.Ref.Name == code.Constructor {
			ours = code.Op{Kind: code.New, Ref: code.Ref{Class: ours.Ref.Class}}
		}
	}
	if ours.Ref.Name != theirs.Ref.Name {
		return false
	}
	// For older targets, javac calls private methods with no dispatch.
	isPrivate := ours.Kind+1 == theirs.Kind && ours.Ref.Class == theirs.Ref.Class && (ours.Kind == code.CallVirtual || ours.Kind == code.LambdaVirtual)
	takesCaptures := theirs.Ref.Name == code.Constructor && numbered.MatchString(theirs.Ref.Class)
	// javac sometimes names the class that declares a member, as in a method reference.
	inherited := ours.Kind != code.New && ours.Ref.Name != code.Constructor && c.derives(ours.Ref.Class, theirs.Ref.Class)
	return (ours.Kind == theirs.Kind || isPrivate) &&
		(ours.Ref.Class == "" || unnumbered(ours.Ref.Class) == unnumbered(theirs.Ref.Class) || inherited) &&
		(ours.Ref.Descriptor == "" || unnumbered(ours.Ref.Descriptor) == unnumbered(theirs.Ref.Descriptor) || takesCaptures)
}

func (c comparison) derives(name, from string) bool {
	class := c.class(name)
	return name == from || from == code.Object ||
		class != nil && slices.ContainsFunc(append([]string{class.Super}, class.Interfaces...), func(super string) bool { return c.derives(super, from) })
}

// declarations spells what classes declare, apart from what each compiler adds in its own way.
func (c comparison) declarations(classes []*code.Class) map[string]code.Declaration {
	const compared = code.Public | code.Private | code.Protected | code.Static | code.Interface | code.Bridge
	all := map[string]code.Declaration{}
	for _, class := range classes {
		name := unnumbered(class.Name)
		add := func(text string, d code.Declaration) {
			if d.Flags.Has(code.Bridge) {
				d.Annotations = nil
			} else if d.Flags.Has(code.Synthetic) {
				return
			}
			all[name+unnumbered(text)] = code.Declaration{Flags: d.Flags & compared, Signature: d.Signature, Annotations: d.Annotations}
		}
		header := class.Declaration
		header.Flags &^= code.Static
		add(fmt.Sprint(" extends ", class.Super, class.Interfaces), header)
		for _, f := range class.Fields {
			add("."+f.Name+" "+f.Descriptor+" "+strings.NewReplacer("true", "1", "false", "0").Replace(f.Constant), f.Declaration)
		}
		for _, m := range class.Methods {
			if !c.isRedundant(class, m) && m.Name != code.Initializer && (m.Name != code.Constructor || name == class.Name) {
				add("."+m.Name+m.Descriptor, m.Declaration)
			}
		}
	}
	return all
}

// differences returns the declarations in the bytecode that source does not give, and those that it gives otherwise.
func (c comparison) differences() (absent, unlike []string) {
	ours := c.declarations(c.source)
	for name, theirs := range c.declarations(c.bytecode) {
		own, found := ours[name]
		// A class file lacks the annotations that are kept only in source, and javac gives some constructors a signature that has no type argument.
		lacks := slices.ContainsFunc(theirs.Annotations, func(a code.Annotation) bool {
			return a.Type != "lombok.Generated" && !slices.ContainsFunc(own.Annotations, func(b code.Annotation) bool { return reflect.DeepEqual(a, b) })
		})
		signature, _, _ := strings.Cut(theirs.Signature, "^")
		plain := own.Signature == "" && strings.Contains(name, code.Constructor) && !strings.Contains(signature, "<")
		// Signatures from source do not give the type arguments of an outer class.
		plain = plain || strings.Contains(signature, ">.")
		if !found {
			absent = append(absent, name)
		} else if lacks || own.Flags != theirs.Flags || own.Signature != signature && !plain {
			unlike = append(unlike, fmt.Sprintf("%s: %+v, but javac has %+v", name, own, theirs))
		}
	}
	slices.Sort(absent)
	slices.Sort(unlike)
	return absent, unlike
}
