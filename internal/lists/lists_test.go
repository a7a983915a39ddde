package lists

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestOperationsLeaveTheirInputAlone(t *testing.T) {
	items := []string{"b", "aa", "b", "c"}
	length := func(item string) int { return len(item) }
	for name, c := range map[string]struct{ got, want any }{
		"Map":          {Map(items, length), []int{1, 2, 1, 1}},
		"Map of none":  {Map([]string{}, length), []int(nil)},
		"Set":          {Set(items, []string{"a"}), []string{"a", "aa", "b", "c"}},
		"Set of none":  {Set([]string{}), []string(nil)},
		"Distinct":     {Distinct(items), []string{"b", "aa", "c"}},
		"DistinctBy":   {DistinctBy(items, length), []string{"b", "aa"}},
		"GroupBy":      {GroupBy(items, length), [][]string{{"b", "b", "c"}, {"aa"}}},
		"AppendNew":    {AppendNew(AppendNew(items, "c"), "d"), []string{"b", "aa", "b", "c", "d"}},
		"Without":      {Without(items, []string{"b"}), []string{"aa", "c"}},
		"Common":       {Common(items, []string{"c", "b"}), []string{"b", "b", "c"}},
		"Overlap":      {Overlap(items, []string{"x", "c"}), true},
		"Overlap, not": {Overlap(items, []string{"x"}), false},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %#v, want %#v", name, c.got, c.want)
		}
	}
	if !slices.Equal(items, strings.Fields("b aa b c")) {
		t.Errorf("the items are now %q", items)
	}
}
