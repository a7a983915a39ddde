package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An InputType says which side of a search a text is on. Some models embed
// the two differently.
type InputType string

// The input types.
const (
	Passage InputType = "passage"
	Query   InputType = "query"
)

const (
	largestBatch = 64
	longestText  = 8000 // bytes
	shortestCut  = 128  // a model that cannot take this much is of no use
)

var aboutBatch = lazy(`(?i)batch|at most \d+|too many (inputs|texts|items)`)

// Embed returns one vector for each text, all of one length. A text that is
// too long for the model is embedded by its beginning.
func (c *Client) Embed(ctx context.Context, texts []string, kind InputType) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for len(texts) > 0 {
		size := min(len(texts), c.dialect.batchSize())
		batch, err := c.embedFitting(ctx, cutAll(texts[:size], longestText), kind)
		if err != nil {
			return nil, err
		}
		vectors, texts = append(vectors, batch...), texts[size:]
	}
	for _, vector := range vectors {
		if len(vector) == 0 || len(vector) != len(vectors[0]) {
			return nil, errors.New("the model endpoint sent embeddings that are empty or differ in length")
		}
	}
	return vectors, nil
}

// embedFitting halves a batch that is refused for its size, and at last the
// one text that is too long.
func (c *Client) embedFitting(ctx context.Context, texts []string, kind InputType) ([][]float32, error) {
	body, err := c.negotiate(ctx, embedPath, func(avoid quirks) draft {
		d := draft{body: map[string]any{"model": c.model, "input": texts}}
		d.offer(avoid, "encoding_format", "float")
		d.offer(avoid, "input_type", kind)
		d.offer(avoid, "truncate", "END")
		return d
	})
	if err == nil {
		return c.readVectors(body, len(texts))
	}
	refused, ok := errors.AsType[*refusal](err)
	switch {
	case !ok:
		return nil, err
	case len(texts) == 1 && refused.tooLong() && len(texts[0]) > shortestCut:
		return c.embedFitting(ctx, cutAll(texts, len(texts[0])*2/3), kind)
	case len(texts) > 1 && refused.tooLong():
	case len(texts) > 1 && refused.aboutRequest() && aboutBatch().MatchString(refused.message):
		c.dialect.limitBatch(len(texts) / 2)
	default:
		return nil, c.explain(refused)
	}
	first, err := c.Embed(ctx, texts[:len(texts)/2], kind)
	if err != nil {
		return nil, err
	}
	second, err := c.Embed(ctx, texts[len(texts)/2:], kind)
	return append(first, second...), err
}

func (c *Client) readVectors(body []byte, want int) ([][]float32, error) {
	type item struct {
		Index     int // Gemini leaves out 0
		Embedding []float32
	}
	var wire struct{ Data []item }
	if json.Unmarshal(body, &wire) != nil || wire.Data == nil {
		return nil, c.unexpected("a list of embeddings", body)
	}
	c.answered.Store(true)
	if len(wire.Data) != want {
		return nil, fmt.Errorf("the model endpoint sent %d embeddings for %d texts", len(wire.Data), want)
	}
	slices.SortStableFunc(wire.Data, func(a, b item) int { return cmp.Compare(a.Index, b.Index) })
	numbered := wire.Data[0].Index != 0 || wire.Data[want-1].Index != 0
	vectors := make([][]float32, want)
	for i, entry := range wire.Data {
		if numbered && entry.Index != i {
			return nil, fmt.Errorf("the model endpoint sent no embedding for text %d of %d", i+1, want)
		}
		vectors[i] = entry.Embedding
	}
	return vectors, nil
}

func cutAll(texts []string, limit int) []string {
	cut := make([]string, len(texts))
	for i, text := range texts {
		// Servers refuse an empty text.
		cut[i] = cmp.Or(strings.ToValidUTF8(text[:min(len(text), limit)], ""), " ")
	}
	return cut
}

func (d *dialect) batchSize() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return cmp.Or(d.batch, largestBatch)
}

func (d *dialect) limitBatch(size int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.batch = min(size, cmp.Or(d.batch, largestBatch))
}
