package symbols

import (
	"slices"
	"strconv"
	"strings"

	"salve/internal/lang/java/code"
)

// switchMapMark starts the name of the array in which javac numbers the constants of an enum that a class switches on.
const switchMapMark = "$SwitchMap$"

// nameEnumCases puts the constants' names in the place of their numbers, which any other switch in the nest can shift.
func (n *nest) nameEnumCases(b body, s stack) {
	for i, in := range b.code {
		if in.op != opGetStatic || !strings.Contains(in.operand, "."+switchMapMark) {
			continue
		}
		load, names := s.consumer(b, i), n.switchMap(in.operand)
		if b.at(load).op != opIntArrayLoad || !b.at(load+1).isSwitch() || len(names) == 0 {
			continue
		}
		b.code[i].operand = "ordinals"
		for k, key := range b.code[load+1].keys {
			b.code[load+1].keys[k] = names[key]
		}
	}
}

// switchMap returns the enum's constants by their numbers in one such array.
func (n *nest) switchMap(field string) map[string]string {
	names := map[string]string{}
	if initializer := n.methods[code.PackageOf(field)+"."+code.Initializer+"()V"]; initializer != nil {
		b := parse(initializer.listing)
		for i, in := range b.code {
			if number, ok := b.at(i + 3).integer(); ok && in.op == opGetStatic && in.operand == field && b.at(i+4).op == opIntArrayStore {
				names[strconv.Itoa(number)] = b.at(i + 1).operand
			}
		}
	}
	return names
}

// holdsOnlySwitchMaps is true too of the empty class whose name javac gives to an access constructor's last parameter.
func holdsOnlySwitchMaps(c *class) bool {
	return c.Flags.Has(code.Synthetic) &&
		!slices.ContainsFunc(c.Fields, func(f code.Field) bool { return !strings.HasPrefix(f.Name, switchMapMark) }) &&
		!slices.ContainsFunc(c.methods, func(m *method) bool { return m.Name != code.Initializer || len(c.Fields) == 0 })
}

// unifySwitch sorts a switch's cases, and drops those that only fill a table's holes.
func (b body) unifySwitch(i int) {
	in, targets := b.code[i], map[string]int{}
	out := instruction{op: opLookupSwitch, variable: -1, targets: in.targets[:1:1]}
	for k, key := range in.keys {
		if b.landing(in.targets[k+1]) != b.landing(in.targets[0]) {
			targets[key], out.keys = in.targets[k+1], append(out.keys, key)
		}
	}
	slices.Sort(out.keys)
	for _, key := range out.keys {
		out.targets = append(out.targets, targets[key])
	}
	b.code[i] = out
}
