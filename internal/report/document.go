package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strings"
	"time"

	"salve/internal/triage"
	"salve/internal/triage/codebase"
	"salve/internal/vuln"
)

const (
	// maxCodeColumns keeps a minified file from filling a report.
	maxCodeColumns = 200
	// shownCalls is how many of a finding's other calls are named.
	shownCalls = 8
)

// A Document is a finished triage, with what its readers elsewhere need to
// know of the run. Its methods write it in each format that leaves the terminal.
type Document struct {
	*triage.Result
	Gate triage.Gate
	// Limit is the most findings that Markdown lists. The formats that are
	// records always hold all.
	Limit int
	// Filtered is set when only some findings were asked for.
	Filtered bool

	Issuer
	// Project names what was triaged.
	Project string
	// Folder is the project's path within its repository, slash-separated.
	Folder string
	// Proof is the least confidence at which VEX calls a dismissal not_affected.
	// It is high unless set to medium.
	Proof vuln.Confidence
	// Source returns the lines of a file of the project, or of the dependency
	// "name@version". It may be nil, and returns nil for what cannot be shown.
	Source func(pkg, file string) Lines
}

// Lines is a text file. Line counts from 1.
type Lines interface {
	Len() int
	Line(n int) string
}

// SourceIn returns a [Document.Source] that reads each file once.
func SourceIn(code *codebase.Codebase) func(pkg, file string) Lines {
	files := map[codebase.Path]Lines{}
	return func(pkg, name string) Lines {
		at := codebase.Path{Package: pkg, File: name}
		if _, tried := files[at]; !tried {
			files[at] = nil
			if file, err := code.Read(at.String()); err == nil && file.Path.Package == pkg {
				files[at] = file
			}
		}
		return files[at]
	}
}

// An Issuer says who makes a document, and when.
type Issuer struct {
	// Version is salve's.
	Version string
	Time    time.Time
	// Author stands behind the VEX statements.
	Author string
	// Product is the package URL of the software that the statements are about.
	// Without one, they are about the dependencies themselves.
	Product string
}

func (i Issuer) timestamp() string { return i.Time.UTC().Format(time.RFC3339) }

func (d Document) outcome() outcome { return outcomeOf(d.Result, Options{Gate: d.Gate}) }

func (d Document) lines(pkg, file string) Lines {
	if d.Source == nil {
		return nil
	}
	return d.Source(pkg, file)
}

// inRepository returns the path by which a code host knows a project's file.
// It is relative even for a file outside the repository, as hosts demand.
func (d Document) inRepository(file string) string {
	if file == "" && len(d.Files) > 0 {
		file = d.Files[0]
	}
	if !path.IsAbs(file) {
		file = path.Join(d.Folder, file)
	}
	return cmp.Or(strings.TrimPrefix(path.Clean("/"+file), "/"), ".")
}

// isOpen reports whether a finding still asks for someone's attention.
func isOpen(f vuln.Finding) bool {
	return f.Verdict.Exploitable != vuln.Dismissed && !isAccepted(f)
}

func isAccepted(f vuln.Finding) bool {
	return f.Decision.Holds() && f.Decision.Status == vuln.StatusAccepted
}

func pin(pkg vuln.Package) string { return strings.TrimSpace(pkg.Name + " " + pkg.Version) }

// standing sums a verdict up, as in "exploitable (high confidence)".
func standing(f vuln.Finding) string {
	switch v := f.Verdict; {
	case isAccepted(f):
		return fmt.Sprintf("%s (the risk is accepted)", v.Class())
	case v.DecidedBy == vuln.ByPerson:
		return fmt.Sprintf("%s (by a person)", v.Exploitable)
	case v.Exploitable == vuln.Undecided:
		return string(v.Class())
	case v.DecidedBy == vuln.ByModel:
		return fmt.Sprintf("%s (by the model, %s confidence)", v.Exploitable, v.Confidence)
	default:
		return fmt.Sprintf("%s (%s confidence)", v.Exploitable, v.Confidence)
	}
}

// grounds returns a verdict's justification, its open question and the remarks, in sentences.
func grounds(f vuln.Finding) []string {
	all := []string{f.Verdict.Justification}
	if question := openQuestion(f.Verdict); question != "" {
		all = append(all, "Open question: "+question)
	}
	return append(all, remarks(f)...)
}

// remarks returns what a reader should know besides the verdict, in sentences.
func remarks(f vuln.Finding) []string {
	var all []string
	if d := f.Decision; d != nil {
		sentence := fmt.Sprintf("Decided as %s", strings.ReplaceAll(string(d.Status), "_", " "))
		if d.By != "" {
			sentence += " by " + d.By
		}
		if d.Expires != "" {
			sentence += " until " + d.Expires
		}
		if !d.Holds() {
			all = append(all, "A decision is back for review. "+d.Why)
		}
		if !strings.Contains(f.Verdict.Justification, d.Reason) {
			sentence += ": " + strings.TrimSuffix(d.Reason, ".")
		}
		all = append(all, sentence+".")
	}
	if calls := f.Verdict.OtherCalls; len(calls) > 0 {
		var places []string
		for _, call := range calls[:min(len(calls), shownCalls)] {
			places = append(places, Place(call.File, call.Line))
		}
		if len(calls) > shownCalls {
			places = append(places, fmt.Sprintf("and %d more", len(calls)-shownCalls))
		}
		all = append(all, "It is also reached from "+strings.Join(places, ", ")+".")
	}
	if f.Analysis != nil {
		all = append(all, fmt.Sprintf("The analysis alone left it %s: %s", f.Analysis.Class(), f.Analysis.Justification))
	}
	if hasOpinion(f) {
		all = append(all, fmt.Sprintf("The model says %s (%s): %s", claim(*f.Opinion), f.Opinion.Result(), f.Opinion.Justification))
	}
	return all
}

// advisoryURL is built from the id, so that no record chooses where a link leads.
func advisoryURL(id string) string { return "https://osv.dev/vulnerability/" + url.PathEscape(id) }

// contentURN returns a UUID that changes when, and only when, the content does.
func contentURN(content any) (string, error) {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(content); err != nil {
		return "", err
	}
	id := hash.Sum(nil)
	id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80
	return fmt.Sprintf("urn:uuid:%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]), nil
}

// clip makes text [Safe], and at most limit characters long.
func clip(text string, limit int) string {
	if runes := []rune(Safe(text)); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return Safe(text)
}
