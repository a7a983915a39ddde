package main

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/all"
	"salve/internal/llm"
	"salve/internal/notes"
	"salve/internal/status"
)

const recallDepth = 3

var advisoryID = regexp.MustCompile(`(?i)\b(CVE|GHSA|PYSEC)(-\w+)+`)

// A query is an advisory's summary, and the note that it should find.
type query struct {
	text string
	want notes.Note
}

type ranker struct {
	name string
	rank func(query string) ([]notes.Note, error)
}

func (b *bench) reportRecall(ctx context.Context, out io.Writer) error {
	if b.data == "" {
		return errors.New("give -data, or set SALVE_TEST_DATA")
	}
	set, err := all.Languages().LoadNotes()
	if err != nil {
		return err
	}
	all := set.All()
	queries, err := readQueries(filepath.Join(b.data, "osv", "PyPI", "all.zip"), all)
	if err != nil {
		return err
	}
	rankers, err := b.rankers(ctx, all)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\n%d queries over %d notes.\n", len(queries), len(all))
	tableHead(out, "Ranking", fmt.Sprint("Recall@", recallDepth))
	for _, r := range rankers {
		hits := 0
		for _, q := range queries {
			found, err := r.rank(q.text)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(found, func(n notes.Note) bool { return n.CVE == q.want.CVE && n.Package == q.want.Package }) {
				hits++
			}
		}
		tableRow(out, r.name, share(hits, len(queries)))
	}
	return nil
}

func (b *bench) rankers(ctx context.Context, all []notes.Note) ([]ranker, error) {
	keywords := notes.NewKeywords(all)
	rankers := []ranker{{"BM25", func(q string) ([]notes.Note, error) { return keywords.Search(q, recallDepth), nil }}}
	if b.embedModel == "" {
		return rankers, nil
	}
	client, err := llm.New(llm.Config{URL: b.embedURL, Model: b.embedModel, Key: os.Getenv("SALVE_API_KEY")})
	if err != nil {
		return nil, err
	}
	// The fused search falls back to keywords quietly, which must not be scored.
	var failure error
	embedder := func(kind llm.InputType) notes.Embedder {
		return func(ctx context.Context, texts []string) ([][]float32, error) {
			vectors, err := client.Embed(ctx, texts, kind)
			failure = errors.Join(failure, err)
			return vectors, err
		}
	}
	config := notes.VectorConfig{Passages: embedder(llm.Passage), Queries: embedder(llm.Query), Model: b.embedModel, CacheDir: b.scratch}
	vectors, fused := notes.NewVectors(all, config), notes.NewSearcher(all, config, status.Discard)
	return append(rankers,
		ranker{"Embeddings", func(q string) ([]notes.Note, error) { return vectors.Search(ctx, q, recallDepth) }},
		ranker{"Both, fused", func(q string) ([]notes.Note, error) {
			found := fused.Search(ctx, q, recallDepth)
			return found, failure
		}},
	), nil
}

// readQueries gives one query for each note whose advisory has a summary.
func readQueries(path string, all []notes.Note) ([]query, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	names, _ := fs.Glob(archive, "*.json")
	summaries := map[string]string{}
	for _, name := range names {
		var record struct {
			ID, Summary string
			Aliases     []string
			Withdrawn   string
		}
		data, err := fs.ReadFile(archive, name)
		if err == nil {
			err = json.Unmarshal(data, &record)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, name, err)
		}
		for _, id := range append(record.Aliases, record.ID) {
			if summaries[id] == "" && record.Withdrawn == "" {
				summaries[id] = strings.TrimSpace(advisoryID.ReplaceAllString(record.Summary, ""))
			}
		}
	}
	var queries []query
	for _, note := range all {
		if text := summaries[note.CVE]; text != "" {
			queries = append(queries, query{text, note})
		}
	}
	if len(queries) == 0 {
		return nil, fmt.Errorf("%s has no summary for any note", path)
	}
	return queries, nil
}
