package notes

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"salve/internal/store/jsoncache"
)

// An Embedder returns one vector for each text.
type Embedder func(ctx context.Context, texts []string) ([][]float32, error)

// VectorConfig says how notes are embedded.
type VectorConfig struct {
	// Passages embeds notes, and Queries what is searched for.
	Passages, Queries Embedder
	// Model tells one embedder's vectors from another's in CacheDir.
	Model string
	// CacheDir is "" to keep nothing on disk.
	CacheDir string
}

// Vectors ranks notes by cosine similarity. It is safe for concurrent use.
type Vectors struct {
	config VectorConfig
	notes  []Note

	mu       sync.Mutex
	passages [][]float32 // one for each note, once embedded
}

// NewVectors embeds nothing until the first search.
func NewVectors(notes []Note, config VectorConfig) *Vectors {
	return &Vectors{config: config, notes: notes}
}

// Search returns up to n notes, the nearest first.
func (v *Vectors) Search(ctx context.Context, query string, n int) ([]Note, error) {
	asked, err := v.config.Queries(ctx, []string{query})
	if err != nil {
		return nil, err
	}
	passages, err := v.embedNotes(ctx, len(asked[0]))
	if err != nil {
		return nil, err
	}
	scores := make([]float64, len(passages))
	for i, passage := range passages {
		if len(passage) != len(asked[0]) {
			return nil, errors.New("the model's vectors differ in length")
		}
		scores[i] = 1 + cosine(asked[0], passage)
	}
	return best(v.notes, scores, n), nil
}

// embedNotes asks only for the notes that the cache lacks in this dimension.
func (v *Vectors) embedNotes(ctx context.Context, dimension int) ([][]float32, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.passages != nil {
		return v.passages, nil
	}
	cache := jsoncache.Dir(v.config.CacheDir)
	known, _ := jsoncache.Get[map[string][]float32](cache, v.config.Model)
	if known == nil {
		known = map[string][]float32{}
	}
	var missing []string
	for _, note := range v.notes {
		if text := note.passage(); len(known[digest(text)]) != dimension && !slices.Contains(missing, text) {
			missing = append(missing, text)
		}
	}
	if len(missing) > 0 {
		vectors, err := v.config.Passages(ctx, missing)
		if err != nil {
			return nil, err
		}
		for i, text := range missing {
			known[digest(text)] = vectors[i]
		}
		jsoncache.Put(cache, v.config.Model, known)
	}
	for _, note := range v.notes {
		v.passages = append(v.passages, known[digest(note.passage())])
	}
	return v.passages, nil
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func cosine(a, b []float32) float64 {
	var dot, normA, normB float64
	for i := range a {
		x, y := float64(a[i]), float64(b[i])
		dot, normA, normB = dot+x*y, normA+x*x, normB+y*y
	}
	if normA == 0 || normB == 0 {
		return 0
	}
	return dot / math.Sqrt(normA*normB)
}
