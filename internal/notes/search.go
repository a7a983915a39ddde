package notes

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"salve/internal/lists"
	"salve/internal/status"
)

// fusionOffset is reciprocal rank fusion's usual constant, and fusionDepth how
// far down each ranking it looks.
const (
	fusionOffset = 60
	fusionDepth  = 50
)

// A Searcher finds notes by id, by keywords and, given an embedder, by meaning.
// It is safe for concurrent use.
type Searcher struct {
	notes    []Note
	keywords *Keywords
	vectors  *Vectors
	status   status.Sink
	// failed is set once the embedder has; keywords then serve alone.
	failed atomic.Bool
}

// NewSearcher searches by id and keywords alone when config is empty.
func NewSearcher(notes []Note, config VectorConfig, sink status.Sink) *Searcher {
	s := &Searcher{notes: notes, keywords: NewKeywords(notes), status: sink}
	if config.Queries != nil {
		s.vectors = NewVectors(notes, config)
	}
	return s
}

// Search returns up to n notes: those whose id the query holds, and then the
// best matches for its other words.
func (s *Searcher) Search(ctx context.Context, query string, n int) []Note {
	var named []Note
	var rest []string
	for word := range strings.FieldsSeq(query) {
		id := strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		before := len(named)
		for _, note := range s.notes {
			if strings.EqualFold(note.CVE, id) {
				named = append(named, note)
			}
		}
		if len(named) == before {
			rest = append(rest, word)
		}
	}
	// An id alone asks for the notes that are like its own.
	if len(rest) == 0 && len(named) > 0 {
		rest = []string{named[0].Package, named[0].Summary}
	}
	var found []Note
	for _, note := range slices.Concat(named, s.rank(ctx, strings.Join(rest, " "))) {
		if len(found) < n && !slices.ContainsFunc(found, func(other Note) bool { return other.key() == note.key() }) {
			found = append(found, note)
		}
	}
	return found
}

func (s *Searcher) rank(ctx context.Context, query string) []Note {
	byWords := s.keywords.Search(query, fusionDepth)
	if s.vectors == nil || s.failed.Load() || query == "" {
		return byWords
	}
	byMeaning, err := s.vectors.Search(ctx, query, fusionDepth)
	if err != nil {
		if ctx.Err() == nil && !s.failed.Swap(true) {
			s.status.Warn("notes are searched by keywords alone, since embedding failed: " + err.Error())
		}
		return byWords
	}
	fused := map[key]float64{}
	for _, ranking := range [][]Note{byWords, byMeaning} {
		for place, note := range ranking {
			fused[note.key()] += 1 / float64(fusionOffset+place)
		}
	}
	scores := lists.Map(s.notes, func(note Note) float64 { return fused[note.key()] })
	return best(s.notes, scores, fusionDepth)
}
