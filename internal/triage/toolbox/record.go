package toolbox

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/agent"
	"salve/internal/triage/codebase"
)

// A Call is one use of a tool, in a form that can be stored and made again.
type Call struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	// Digest is that of the result or the error.
	Digest string `json:"digest"`
	// Seen is set if the model still had the result before it when it answered.
	Seen bool `json:"seen"`
}

// A Search is a call of search_usage, and what it found.
type Search struct {
	// Text is the pattern as the model wrote it.
	Text    string
	Pattern *regexp.Regexp
	// Package is empty for a search of the project.
	Package string
	Found   codebase.Matches
}

// Seen is what some results showed.
type Seen struct {
	Lines    map[Line]bool
	Searches []Search
}

// A recording is a call, with its result and what that showed.
type recording struct {
	Call
	text   string
	lines  []Line
	search *Search
}

func (b *Box) recorded(tool string, run func(context.Context, agent.Args, *result) error) func(context.Context, agent.Args) (string, error) {
	return func(ctx context.Context, args agent.Args) (string, error) {
		arguments, err := json.Marshal(args)
		if err != nil {
			return "", err
		}
		r, out := recording{Call: Call{Tool: tool, Arguments: arguments}}, &result{room: b.ResultBytes}
		if err = run(ctx, args, out); err != nil {
			err = errors.New(Shorten(b.Code.Mask(err.Error()), maxLineBytes*2))
		} else {
			r.text, r.lines, r.search = strings.TrimSpace(out.text.String()), out.lines, out.search
		}
		r.Digest = digest(r.text, err)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.calls = append(b.calls, r)
		return r.text, err
	}
}

func digest(text string, err error) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %v", text, err)))
}

// Seen returns what the results showed. It goes by what each tool wrote down, so
// text that only looks like a numbered line adds none.
func (b *Box) Seen(results []string) Seen {
	b.mu.Lock()
	defer b.mu.Unlock()
	seen := Seen{Lines: map[Line]bool{}}
	for _, r := range b.calls {
		if !slices.Contains(results, r.text) {
			continue
		}
		for _, line := range r.lines {
			seen.Lines[line] = true
		}
		if r.search != nil {
			seen.Searches = append(seen.Searches, *r.search)
		}
	}
	return seen
}

// published lists the tools that tell of an advisory and its releases, and nothing of the
// project. They may need the network, whose faults must not pass for a change.
var published = []string{"lookup_cve", "fix_diff"}

// Calls returns the calls so far that an edit could affect. Those that gave one of the results are Seen.
func (b *Box) Calls(results []string) (calls []Call) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.calls {
		if r.Seen = slices.Contains(results, r.text); !slices.Contains(published, r.Tool) {
			calls = append(calls, r.Call)
		}
	}
	return calls
}

// Replay makes the calls again, and reports whether each gives what it gave before.
// If so, it returns the results of those that were Seen.
func (b *Box) Replay(ctx context.Context, calls []Call) (results []string, same bool) {
	tools := b.Tools()
	for _, call := range calls {
		i := slices.IndexFunc(tools, func(tool agent.Tool) bool { return tool.Name == call.Tool })
		if i < 0 {
			return nil, false
		}
		text, err := tools[i].Call(ctx, call.Arguments)
		if digest(text, err) != call.Digest {
			return nil, false
		}
		if call.Seen {
			results = append(results, text)
		}
	}
	return results, true
}
