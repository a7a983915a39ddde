package notes

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"salve/internal/lists"
)

// BM25's usual constants: how fast repeats stop counting, and how much a long
// note is marked down.
const (
	saturation   = 1.2
	lengthWeight = 0.75
)

// Keywords ranks notes by BM25. It is safe for concurrent use.
type Keywords struct {
	notes []Note
	// counts holds, for each word, how often each note has it.
	counts     map[string]map[int]int
	lengths    []int
	meanLength float64
}

// NewKeywords indexes the notes.
func NewKeywords(notes []Note) *Keywords {
	k := &Keywords{notes: notes, counts: map[string]map[int]int{}}
	for i, note := range notes {
		all := words(note.passage())
		for _, word := range all {
			if k.counts[word] == nil {
				k.counts[word] = map[int]int{}
			}
			k.counts[word][i]++
		}
		k.lengths = append(k.lengths, len(all))
		k.meanLength += float64(len(all)) / float64(len(notes))
	}
	return k
}

// Search returns up to n notes that share a word with the query, the best first.
func (k *Keywords) Search(query string, n int) []Note {
	scores := make([]float64, len(k.notes))
	for _, word := range lists.Set(words(query)) {
		holders := float64(len(k.counts[word]))
		rarity := math.Log(1 + (float64(len(k.notes))-holders+0.5)/(holders+0.5))
		for i, count := range k.counts[word] {
			damping := saturation * (1 - lengthWeight + lengthWeight*float64(k.lengths[i])/k.meanLength)
			scores[i] += rarity * float64(count) * (saturation + 1) / (float64(count) + damping)
		}
	}
	return best(k.notes, scores, n)
}

// passage is the text by which a note is found.
func (n Note) passage() string {
	return strings.Join(append([]string{n.Package + ":", n.Summary, n.Guidance}, n.AllSymbols()...), " ")
}

// words splits text at all but letters and digits, and drops a plural's s.
func words(text string) []string {
	all := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range all {
		if len(word) > 3 && !strings.HasSuffix(word, "ss") {
			all[i] = strings.TrimSuffix(word, "s")
		}
	}
	return all
}

// best returns up to n notes of positive score. Ties keep the notes' order.
func best(notes []Note, scores []float64, n int) []Note {
	var order []int
	for i, score := range scores {
		if score > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	var found []Note
	for _, i := range order[:min(max(n, 0), len(order))] {
		found = append(found, notes[i])
	}
	return found
}
