package callgraph

import (
	"slices"
	"strings"

	"salve/internal/lang/java/code"
)

// reflectiveCalls says what a class may do with the names in its strings.
type reflectiveCalls struct {
	// loads is set if it loads a class by name, and reflects if it may make or call what it names in any way, even through a helper.
	loads, reflects bool
}

// reflectiveCalls reads the class once, since each of its strings asks.
func (d *Definition) reflectiveCalls() reflectiveCalls {
	if d.calls == nil {
		loads := d.hasCall(func(ref code.Ref) bool { return isLoader(ref.Name) })
		d.calls = &reflectiveCalls{loads, loads || d.hasCall(isReflective)}
	}
	return *d.calls
}

func (d *Definition) hasCall(is func(code.Ref) bool) bool {
	return slices.ContainsFunc(d.Methods, func(m *Method) bool {
		return slices.ContainsFunc(m.Body, func(op code.Op) bool { return op.Kind.IsCall() && is(op.Ref) })
	})
}

var reflectiveWords = strings.Fields("Reflect ClassUtil ClassName nstantiat newInstance createInstance getInstance Method nvoke BeanDefinition")

func isReflective(ref code.Ref) bool {
	return strings.HasPrefix(ref.Class, "java.lang.reflect.") || strings.HasPrefix(ref.Class, "java.lang.invoke.") ||
		ref.Class != "java.lang.Class" && ref.Class != code.Object &&
			slices.ContainsFunc(reflectiveWords, func(word string) bool { return strings.Contains(ref.Name, word) || strings.Contains(ref.Class, word) })
}

func isLoader(method string) bool {
	return method == "forName" || method == "loadClass" || method == "findClass" || method == "classForName" || method == "resolveClassName" || method == "packages" ||
		method == "getBundle"
}
