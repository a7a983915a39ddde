package investigate

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"salve/internal/store/jsoncache"
	"salve/internal/triage/codebase"
	"salve/internal/vuln"
)

// cacheFormat is raised whenever a change to the tools or to the checks would
// alter an opinion. The prompts are part of the key.
const cacheFormat = 1

// A cache holds opinions as they were before [apply], so that the rules always
// meet today's facts, such as a new entry in KEV.
type cache struct {
	dir  jsoncache.Dir
	skip bool
	code *codebase.Codebase
	// shared is the part of the key that every finding of a run has.
	shared string
	prompt func(vuln.Finding) string
}

func (r *run) openCache(ctx context.Context) (cache, error) {
	code, err := r.Tools.Code.Digest(ctx)
	if err != nil {
		return cache{}, err
	}
	settings, err := json.Marshal([]any{
		cacheFormat, system, answerSchema, code, r.Model.Model(), r.Mode, r.Limits, r.Tools.ResultBytes, r.Tools.Notes != nil, r.Context,
	})
	return cache{
		dir: jsoncache.Dir(r.CacheDir), skip: r.AskAgain, code: r.Tools.Code,
		shared: fmt.Sprintf("%x", sha256.Sum256(settings)), prompt: r.prompt,
	}, err
}

func (c cache) key(f vuln.Finding) string {
	return fmt.Sprintf("%q %v", []string{c.shared, c.prompt(f), f.Summary, f.Details, f.FixedIn, f.Package.File, fmt.Sprint(f.Symbols)}, f.Verdict.Evidence)
}

func (c cache) put(f vuln.Finding, o vuln.Opinion) { jsoncache.Put(c.dir, c.key(f), o) }

// get checks the cited lines too: the key knows a dependency only by its version.
func (c cache) get(f vuln.Finding) (vuln.Opinion, bool) {
	if c.skip {
		return vuln.Opinion{}, false
	}
	o, ok := jsoncache.Get[vuln.Opinion](c.dir, c.key(f))
	o.Cached, o.Cost = true, vuln.Cost{}
	return o, ok && o.Model != "" && !slices.ContainsFunc(o.Evidence, func(step vuln.Evidence) bool {
		file, err := c.code.Read(codebase.Path{Package: step.Package, File: step.File}.String())
		return err != nil || codeAt(file, step.Line) != step.Symbol
	})
}
