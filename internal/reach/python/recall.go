package python

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"salve/internal/reach/python/checkout"
	"salve/internal/reach/python/flow"
	"salve/internal/reach/python/program"
	"salve/internal/store/jsoncache"
	"salve/internal/vuln"
)

// A question is the findings of one environment, with all that their verdicts
// depend on apart from the content of code files and fixes.
type question struct {
	dir      string
	files    *checkout.Checkout
	env      environment
	roots    flow.Roots
	sources  sources
	findings []vuln.Finding
}

// An answer is a question's verdicts. It stands for as long as what was read for
// it stays the same, so that an unchanged project is not analysed twice.
type answer struct {
	Question string
	// Code holds the digest of each file that was read, by path.
	Code map[string]string
	// Fixes holds the digest of each flaw that was derived, by finding.
	Fixes    map[int]string
	Verdicts []vuln.Verdict
}

func (a *Analyzer) answers() jsoncache.Dir {
	if a.CacheDir == "" {
		return ""
	}
	return jsoncache.Dir(filepath.Join(a.CacheDir, "verdicts"))
}

// slot names the one answer that is kept for an environment.
func (q question) slot() string {
	return fmt.Sprintf("%q %q %q", q.dir, q.env.group.Dir, releaseOf(q.findings[0].Package))
}

// digest identifies a question, as this build of salve would answer it. It is
// empty if the build cannot be told from others.
func (a *Analyzer) digest(q question) string {
	hash := sha256.New()
	if self, err := os.Executable(); err != nil || !describeFile(hash, self) {
		return ""
	}
	fmt.Fprintf(hash, "%s %#v %#v %#v %#v %#v %t\n", runtime.GOOS, q.files.Code, q.files.Unread, q.roots, q.env.packages, q.sources.missing, q.env.group.Incomplete)
	for _, o := range q.sources.read {
		fmt.Fprintf(hash, "%#v %#v\n", o.Package, *o.Dist)
		for _, file := range o.Dist.Files {
			if program.IsTemplate(file) || program.MayBePickle(file) || program.IsStartupFile(file) {
				describeFile(hash, filepath.Join(o.Root, file))
			}
		}
	}
	for _, f := range q.findings {
		note, _ := a.Notes.For(f.Package, f.Advisory)
		fmt.Fprintf(hash, "%q %q %#v %t\n", f.IDs(), releaseOf(f.Package), note, a.coversAll(f))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// describeFile writes what changes when a file does, and reports whether it exists.
func describeFile(w io.Writer, path string) bool {
	info, err := os.Stat(path)
	if err == nil {
		fmt.Fprintln(w, path, info.Size(), info.ModTime().UnixNano())
	}
	return err == nil
}

func (f flaw) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v %q %q", f.suspects, f.origin, f.open)))
}

// recall returns the kept verdicts on a question, if they still stand.
func (a *Analyzer) recall(ctx context.Context, q question, digest string) ([]vuln.Verdict, bool) {
	kept, ok := jsoncache.Get[answer](a.answers(), q.slot())
	if !ok || digest == "" || kept.Question != digest || len(kept.Verdicts) != len(q.findings) || !program.Unchanged(kept.Code) {
		return nil, false
	}
	for i, f := range q.findings {
		if fix, derived := kept.Fixes[i]; derived && a.derive(ctx, f).digest() != fix {
			return nil, false
		}
	}
	return kept.Verdicts, true
}
