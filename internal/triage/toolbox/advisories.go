package toolbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/advisory"
	"salve/internal/agent"
	"salve/internal/prose"
	"salve/internal/vuln"
)

const (
	maxNotes = 10
	// maxNames bounds each list of ids or symbols.
	maxNames = 6
)

func (b *Box) lookupCVE(ctx context.Context, args agent.Args, out *result) error {
	id := strings.TrimSpace(args.String("cve_id"))
	affected, err := b.affected(ctx, id)
	if err != nil {
		return err
	}
	if len(affected) > 0 {
		id = affected[0].Advisory.ID
	}
	record, nvdErr := b.askNVD(ctx, id)
	if len(affected) == 0 && record == nil {
		return errors.Join(fmt.Errorf("no advisory has the id %q", id), nvdErr)
	}
	for _, a := range affected[:min(len(affected), maxNames)] {
		out.add("%s in %s: %s severity, %s.", a.Advisory.ID, a.Package, a.Advisory.Severity, fixedIn(a.Advisory))
	}
	if len(affected) > 0 {
		describe(affected[0].Advisory, out)
	}
	switch {
	case nvdErr != nil:
		out.close("%v", nvdErr)
	case record != nil:
		facts := slices.Clone(record.Weaknesses)
		if record.Vector != "" {
			facts = append(facts, fmt.Sprintf("score %.1f", record.Score), record.Vector)
		}
		out.prose(fmt.Sprintf("NVD on %s: %s. %s", strings.ToUpper(id), strings.Join(facts, ", "), record.Description), 1)
		out.close("%s", advisory.NVDNotice)
	}
	return nil
}

func (b *Box) affected(ctx context.Context, id string) ([]advisory.Affected, error) {
	if f, err := b.finding(id); err == nil {
		return []advisory.Affected{{Package: f.Package.Name, Advisory: f.Advisory}}, nil
	}
	var all []advisory.Affected
	for _, ecosystem := range b.Ecosystems {
		found, err := b.Index.Lookup(ctx, ecosystem, id)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (b *Box) askNVD(ctx context.Context, id string) (*advisory.NVDRecord, error) {
	if b.NVD == nil {
		return nil, nil
	}
	record, err := b.NVD.Lookup(ctx, id)
	if err == nil {
		return record, nil
	}
	if ctx.Err() == nil && !errors.Is(err, advisory.ErrNVDBusy) {
		b.Status.Warn(fmt.Sprintf("NVD is left out: %v; --nvd none stops asking it", err))
	}
	return nil, errors.New("NVD has not answered")
}

func describe(a vuln.Advisory, out *result) {
	if len(a.Aliases) > 0 {
		out.add("Also known as %s.", some(a.Aliases))
	}
	if a.KEV.Listed() {
		out.add("CISA lists it as exploited in the wild.")
	}
	if len(a.Symbols) > 0 {
		out.add("Vulnerable symbols: %s", some(a.Symbols))
	}
	out.prose(a.Summary, 0.2)
	out.prose(a.Details, 0.7)
}

func fixedIn(a vuln.Advisory) string {
	if a.FixedIn == "" {
		return "no fix known"
	}
	return "fixed in " + a.FixedIn
}

func some(names []string) string { return prose.First(maxNames, names, ", ") }

func (b *Box) listFindings(_ context.Context, args agent.Args, out *result) error {
	name := strings.TrimSpace(args.String("package"))
	findings := slices.DeleteFunc(slices.Clone(b.Findings), func(f vuln.Finding) bool {
		return name != "" && !f.Package.HasName(name)
	})
	if len(findings) == 0 {
		out.close("No findings.")
	}
	for i, f := range findings {
		if !out.add("%s %s %s, %s, %s: %s", f.ID, f.Package.Name, f.Package.Version, f.Severity, f.Verdict.Class(), Shorten(f.Summary, 60)) {
			out.close("And %d more; name a package.", len(findings)-i)
			break
		}
	}
	return nil
}

func (b *Box) similarCVEs(ctx context.Context, args agent.Args, out *result) error {
	query := Shorten(args.String("query"), maxPatternBytes)
	// A note may be filed under an alias. With none, the flaw's words find its like.
	if f, err := b.finding(query); err == nil {
		query = strings.Join(append(f.IDs(), f.Package.Name, f.Summary), " ")
	}
	found := b.Notes.Search(ctx, query, min(max(args.Int("k"), 1), maxNotes))
	if len(found) == 0 {
		out.close("No note matches.")
	}
	for i, note := range found {
		text := fmt.Sprintf("%s (%s): %s %s", note.CVE, note.Package, note.Summary, note.Guidance)
		if b.Focus != nil && !b.Focus.HasID(note.CVE) {
			text = "Another flaw, " + text
		}
		out.prose(text, 1/float64(len(found)-i)*0.85)
		if len(note.Patterns) > 0 {
			out.add("  Regular expressions that find uses: %s", cut(strings.Join(note.Patterns, "  "), maxLineBytes))
		}
	}
	return nil
}
