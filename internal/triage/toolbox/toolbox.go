// Package toolbox holds the read-only tools with which a model investigates a
// finding, and remembers which lines each of their results showed.
package toolbox

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"salve/internal/advisory"
	"salve/internal/agent"
	"salve/internal/download"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/triage/codebase"
	"salve/internal/vuln"
)

// An Index finds advisories by any of their ids.
type Index interface {
	Lookup(ctx context.Context, eco vuln.Ecosystem, id string) ([]advisory.Affected, error)
}

// Config holds what the tools draw on.
type Config struct {
	Code *codebase.Codebase
	// Findings must not change while a Box is in use.
	Findings []vuln.Finding
	// Index is asked about the Ecosystems that the project uses.
	Index      Index
	Ecosystems []vuln.Ecosystem
	// NVD is nil when it is not to be asked.
	NVD *advisory.NVD
	// Notes is nil to leave similar_cves out.
	Notes     *notes.Searcher
	Explorers map[vuln.Ecosystem]reach.Explorer
	// Download fetches fix commits.
	Download *download.Client
	// Patches is nil to leave propose_patch out.
	Patches Proposer
	// ResultBytes bounds each result, but for a function or a path.
	ResultBytes int
	Status      status.Sink
}

// A Box is the tools for one conversation. It is safe for concurrent use.
type Box struct {
	Config
	// Focus is the finding that a call means when it names none. It may be nil.
	Focus *vuln.Finding

	mu    sync.Mutex
	calls []recording
}

// A Line is a place in a file that may be read.
type Line struct {
	codebase.Path
	Number int
}

// Tools returns the tools, with descriptions short enough for a small context.
func (b *Box) Tools() []agent.Tool {
	id := agent.Param{Name: "cve_id", Type: agent.String, Description: "advisory id", Required: b.Focus == nil}
	var tools []agent.Tool
	add := func(name, description string, run func(context.Context, agent.Args, *result) error, params ...agent.Param) {
		tools = append(tools, agent.Tool{Name: name, Description: description, Params: params, Run: b.recorded(name, run)})
	}
	if b.Notes != nil {
		add("similar_cves", "Triage notes on this and similar flaws: what makes each exploitable, and what to search for.", b.similarCVEs,
			agent.Param{Name: "query", Type: agent.String, Description: "advisory id or keywords", Required: true},
			agent.Param{Name: "k", Type: agent.Integer, Description: "how many", Default: 3})
	}
	add("search_usage", "Find lines in the project's files.", b.searchUsage,
		agent.Param{Name: "pattern", Type: agent.String, Description: "text to find", Required: true},
		agent.Param{Name: "is_regex", Type: agent.Boolean, Description: "pattern is a regular expression", Default: false},
		agent.Param{Name: "package", Type: agent.String, Description: "search inside this dependency instead"})
	add("read_file", "Read numbered lines of a file, or list a folder.", b.readFile,
		agent.Param{Name: "path", Type: agent.String, Description: "relative path", Required: true},
		agent.Param{Name: "start", Type: agent.Integer, Description: "first line", Default: 1},
		agent.Param{Name: "end", Type: agent.Integer, Description: "last line"})
	add("read_function", "Read the whole function around a line.", b.readFunction,
		agent.Param{Name: "path", Type: agent.String, Description: "relative path", Required: true},
		agent.Param{Name: "line", Type: agent.Integer, Description: "any line of it", Required: true})
	add("call_paths", "How the project's code reaches a flaw or a dependency's function.", b.callPaths,
		agent.Param{Name: "target", Type: agent.String, Description: "advisory id or dotted name", Required: b.Focus == nil})
	add("lookup_cve", "An advisory's full description.", b.lookupCVE, id)
	add("fix_diff", "The diff that fixed a flaw.", b.fixDiff, id)
	add("list_findings", "The project's vulnerable dependencies.", b.listFindings,
		agent.Param{Name: "package", Type: agent.String, Description: "only this dependency"})
	if b.Patches != nil {
		add("propose_patch", "The diff that upgrades a dependency. Writes nothing.", b.proposePatch,
			agent.Param{Name: "package", Type: agent.String, Description: "dependency name", Required: true},
			agent.Param{Name: "pin", Type: agent.String, Description: "new version", Required: true})
	}
	return tools
}

// finding returns the finding that has the id, or the Focus when id is empty.
func (b *Box) finding(id string) (vuln.Finding, error) {
	id = strings.TrimSpace(id)
	if b.Focus != nil && (id == "" || b.Focus.HasID(id)) {
		return *b.Focus, nil
	}
	if i := slices.IndexFunc(b.Findings, func(f vuln.Finding) bool { return f.HasID(id) }); i >= 0 {
		return b.Findings[i], nil
	}
	return vuln.Finding{}, fmt.Errorf("no finding has the id %q; list_findings gives the ids", id)
}
