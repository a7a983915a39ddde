package investigate

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"salve/internal/store/jsoncache"
	"salve/internal/triage/toolbox"
	"salve/internal/vuln"
)

// cacheFormat is raised whenever an entry changes its form. The prompts are part of
// the key, and the tools and the checks are run again.
const cacheFormat = 2

// A cache holds opinions as they were before [apply], so that the rules always
// meet today's facts, such as a new entry in KEV.
type cache struct {
	dir jsoncache.Dir
	// shared is the part of the key that every finding of a run has.
	shared string
}

// An entry is an opinion, with all that is needed to tell whether it still holds.
type entry struct {
	Opinion vuln.Opinion    `json:"opinion"`
	Answer  json.RawMessage `json:"answer"`
	Calls   []toolbox.Call  `json:"calls"`
}

func (r *run) openCache() (cache, error) {
	settings, err := json.Marshal([]any{
		cacheFormat, system, answerSchema, r.Model.Model(), r.Mode, r.Limits, r.Tools.ResultBytes, r.Tools.Notes != nil, r.Context,
	})
	return cache{dir: jsoncache.Dir(r.CacheDir), shared: fmt.Sprintf("%x", sha256.Sum256(settings))}, err
}

func (r *run) key(f vuln.Finding) string {
	return fmt.Sprintf("%q", []string{r.cache.shared, r.prompt(f), f.Summary, f.Details, f.FixedIn, f.Package.File, fmt.Sprint(f.Symbols)})
}

func (r *run) remember(f vuln.Finding, e entry) { jsoncache.Put(r.cache.dir, r.key(f), e) }

// recall returns an earlier opinion if each of its tool calls still gives the same result.
// Its evidence is checked anew, since an edit may have added a use that the model never saw.
func (r *run) recall(ctx context.Context, f vuln.Finding) (vuln.Opinion, bool) {
	e, found := jsoncache.Get[entry](r.cache.dir, r.key(f))
	a, err := parseAnswer(e.Answer)
	if r.AskAgain || !found || err != nil {
		return vuln.Opinion{}, false
	}
	box := &toolbox.Box{Config: r.Tools, Focus: &f}
	results, same := box.Replay(ctx, e.Calls)
	if !same {
		return vuln.Opinion{}, false
	}
	o := e.Opinion
	o.Cached, o.Cost = true, vuln.Cost{}
	r.ground(ctx, &o, f, a, box.Seen(results))
	return o, o.Grounded == e.Opinion.Grounded
}
