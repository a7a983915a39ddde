package usage

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/framework"
	"salve/internal/lang/javascript/summary"
)

// A decoration is one [summary.Decorate].
type decoration struct {
	op               *summary.Op
	at               site
	decorator, class Var
}

// export returns the node of the export that a decorator is, or that made it, with the
// first argument of that call. It returns nil for one of the project's own.
func (u *unit) export(d *decoration) (_ *value, argument string) {
	for _, v := range u.valuesOf(d.decorator) {
		if v.kind == node && v.call != nil && v.parent.exported {
			argument, _ = u.literalIn(v.call.argument(0))
			for _, option := range u.under(v.call.argument(0), []string{"path"}) {
				argument, _ = u.literalIn(option)
			}
			return v.parent, argument
		} else if v.kind == node && v.exported {
			return v, ""
		}
	}
	return nil, ""
}

// isInjector reports whether a node is an export that only makes the instances of the classes that it is given.
func isInjector(v *value) bool {
	return v.exported && slices.Contains(framework.Of(v.origin.name).Injectors, v.step)
}

// findDecorated finds the methods that decorators make entry points, and the classes that others fill.
func (u *unit) findDecorated() {
	byClass, classes := map[*value][]*decoration{}, []*value(nil)
	for _, d := range u.decorations {
		for _, class := range u.valuesOf(d.class) {
			if class.kind == closure {
				if byClass[class] = append(byClass[class], d); len(byClass[class]) == 1 {
					classes = append(classes, class)
				}
			}
		}
	}
	for _, class := range classes {
		u.decorate(class, byClass[class])
	}
}

func (u *unit) decorate(class *value, all []*decoration) {
	u.instance(class)
	prefix := ""
	for _, d := range all {
		if export, argument := u.export(d); export != nil && d.op.Name.Prefix == "" && d.op.Function == 0 && isInjector(export) {
			class.injected, prefix = true, cmp.Or(prefix, argument)
		}
	}
	class.filled = !class.injected
	for _, d := range all {
		export, argument := u.export(d)
		member := d.op.Name.Prefix
		if d.op.Function > 0 {
			continue
		}
		routed := false
		for _, rule := range decoratorsOf(export) {
			for _, name := range rule.Methods {
				u.addDecorated(class, name, all, &entry{Entry: rule.Entry, label: class.function.Name + "." + name, at: d.at}, export)
			}
			if len(rule.Methods) == 0 {
				label := strings.ToUpper(export.step) + " " + path.Join("/", prefix, argument)
				if !httpMethods[strings.ToLower(export.step)] {
					label = export.step + " " + cmp.Or(argument, member)
				}
				routed = true
				u.addDecorated(class, member, all, &entry{Entry: rule.Entry, label: label, at: d.at}, export)
			}
		}
		// Whatever else decorates a member may call it, or set it.
		if !routed && member != "" {
			methods := u.under(class.fields["prototype"], []string{member})
			for _, method := range methods {
				for _, v := range u.valuesOf(method) {
					u.lose(v, nil, d.at)
				}
			}
			if !slices.ContainsFunc(methods, func(v Var) bool { return u.Len(v) > 0 }) {
				u.assign(u.field(class.instance, member), source{from: u.unknowns})
			}
		}
	}
}

func decoratorsOf(export *value) []framework.Decorator {
	if export == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(framework.Of(export.origin.name).Decorators), func(rule framework.Decorator) bool { return !slices.Contains(rule.Names, export.step) })
}

// addDecorated makes a method an entry point, whose parameters have the roles that their decorators give.
func (u *unit) addDecorated(class *value, name string, all []*decoration, e *entry, export *value) {
	e.model = framework.Of(export.origin.name)
	e.from = e.at.module().frameworkNode(e.model, export.origin.name)
	var roles []framework.Role
	for _, d := range all {
		if index := int(d.op.Function) - 1; index >= 0 && d.op.Name.Prefix == name {
			roles = append(roles, make([]framework.Role, max(0, index+1-len(roles)))...)
			if input, _ := u.export(d); input != nil && !u.hasPipe(d) {
				roles[index] = cmp.Or(roles[index], e.model.Inputs[input.step])
			}
		}
	}
	if roles != nil {
		e.Params = roles
	}
	for _, method := range u.under(class.fields["prototype"], []string{name}) {
		for _, v := range u.valuesOf(method) {
			if v.kind == closure {
				u.register(v.function, u.addEntry(e))
			}
		}
	}
}

// hasPipe reports whether a parameter's decorator is given more than a name, which may turn the value into anything.
func (u *unit) hasPipe(d *decoration) bool {
	return slices.ContainsFunc(u.valuesOf(d.decorator), func(v *value) bool {
		return v.kind == node && v.call != nil && slices.ContainsFunc(v.call.arguments, func(argument Var) bool { return u.Len(argument) > 0 })
	})
}
