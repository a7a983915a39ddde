package memory

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"salve/internal/lists"
)

const (
	minSimilarity = 0.4
	mostRecalled  = 3
)

// Recall returns the best few of a skill's tips for a failure, or none. They are
// ranked by similarity × expected utility.
func Recall(tips []Tip, skill string, failure Conditions) []Tip {
	return best(tips, skill, failure.Category, func(t Tip) float64 {
		if t.When.Cause != "" && t.When.Cause != failure.Cause {
			return 0
		}
		return t.When.similarity(failure)
	})
}

// Foresee returns the tips that were learned from these very items, and so can
// be followed before they fail.
func Foresee(tips []Tip, skill string, work Conditions) []Tip {
	return best(tips, skill, work.Category, func(t Tip) float64 { return anyShared(t.When.Items, work.Items) })
}

func best(tips []Tip, skill, category string, similarity func(Tip) float64) []Tip {
	var found []Tip
	score := map[string]float64{}
	for _, t := range tips {
		if t.Skill != skill || t.Retired != nil || t.When.Cause == harmCause {
			continue
		}
		if s := similarity(t); s >= minSimilarity {
			found, score[t.ID] = append(found, t), s*t.expected(category)
		}
	}
	slices.SortStableFunc(found, func(a, b Tip) int { return cmp.Compare(score[b.ID], score[a.ID]) })
	return found[:min(len(found), mostRecalled)]
}

// expected shrinks the category's mean towards the tip's, and that towards one
// half, so that a single outcome does not decide.
func (t Tip) expected(category string) float64 {
	return t.ByCategory[category].plus(1, t.plus(1, 0.5).Utility).Utility
}

// similarity is a weighted mean over the conditions that the tip states.
func (c Conditions) similarity(failure Conditions) float64 {
	var sum, total float64
	weigh := func(weight float64, mine, theirs []string, measure func(a, b []string) float64) {
		if len(mine) > 0 {
			sum, total = sum+weight*measure(mine, theirs), total+weight
		}
	}
	weigh(3, words(c.Symptom), words(failure.Symptom), jaccard)
	weigh(2, c.Packages, failure.Packages, anyShared)
	weigh(2, pairs(c.Facts), pairs(failure.Facts), jaccard)
	weigh(1, strings.Fields(c.Category), strings.Fields(failure.Category), jaccard)
	weigh(1, c.Items, failure.Items, anyShared)
	if total == 0 {
		return 1
	}
	return sum / total
}

// words leaves out numbers, since versions differ between like failures.
func words(text string) []string {
	return lists.Set(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }))
}

func pairs(facts map[string]string) (all []string) {
	for name, value := range facts {
		all = append(all, name+"="+value)
	}
	return all
}

// jaccard takes lists without repeats, of which the first is not empty.
func jaccard(a, b []string) float64 {
	either := len(lists.Set(a, b))
	return float64(len(a)+len(b)-either) / float64(either)
}

func anyShared(a, b []string) float64 {
	if lists.Overlap(b, a) {
		return 1
	}
	return 0
}
