// Package lists has the operations on slices that package slices lacks. None changes the
// elements that it is given, and all but [Set] keep their order.
package lists

import (
	"cmp"
	"slices"
)

// Map returns what convert makes of each item, or nil if there are none.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// Set returns the items of all the lists, sorted and each once, or nil if there are none.
func Set[T cmp.Ordered](lists ...[]T) []T {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// Distinct returns the items without their repeats.
func Distinct[T comparable](items []T) []T {
	return DistinctBy(items, func(item T) T { return item })
}

// DistinctBy returns the first item that has each key.
func DistinctBy[T any, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		k := key(item)
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

// GroupBy splits the items by key.
func GroupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, seen := index[k]
		if !seen {
			i, index[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// AppendNew is append, unless the list has the item already.
func AppendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Without returns the items that are not among the others.
func Without[T comparable](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return slices.Contains(others, item) })
}

// Common returns the items that are among the others.
func Common[T comparable](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !slices.Contains(others, item) })
}

// Overlap reports whether any item is among the others.
func Overlap[T comparable](items, others []T) bool {
	return slices.ContainsFunc(items, func(item T) bool { return slices.Contains(others, item) })
}
