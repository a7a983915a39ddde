package lockfile

import (
	"maps"
	"slices"
)

// A Value is TOML or JSON that was decoded without a type, since tools disagree on its
// shape. One of another kind than a method expects reads as empty.
type Value struct{ Any any }

// At returns the value at a path of keys.
func (v Value) At(keys ...string) Value {
	for _, key := range keys {
		table, _ := v.Any.(map[string]any)
		v = Value{table[key]}
	}
	return v
}

// Keys returns a table's keys, sorted.
func (v Value) Keys() []string {
	table, _ := v.Any.(map[string]any)
	return slices.Sorted(maps.Keys(table))
}

// Items returns a list's items. Any other value is a list of one.
func (v Value) Items() []any {
	if list, ok := v.Any.([]any); ok || v.Any == nil {
		return list
	}
	return []any{v.Any}
}

// Text returns the string at a path of keys.
func (v Value) Text(keys ...string) string {
	text, _ := v.At(keys...).Any.(string)
	return text
}

// Texts returns the strings among [Value.Items].
func (v Value) Texts() []string {
	var texts []string
	for _, item := range v.Items() {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}
