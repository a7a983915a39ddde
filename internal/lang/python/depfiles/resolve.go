package depfiles

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"

	"salve/internal/deploy"
	"salve/internal/lang/python/pypi"
	"salve/internal/lists"
)

// A Resolver chooses versions as an installer would. [pypi.Client] is one.
type Resolver interface {
	Resolve(context.Context, pypi.Request) ([]pypi.Resolved, []pypi.Unresolved, error)
}

var errNoResolver = errors.New("no package index was asked")

// pending is the part of a list that only an index can answer: ranges, and
// pins whose own requirements are unknown.
type pending struct {
	list         *list
	declarations []declaration
	constraints  map[string][]declaration
}

func (s *scanner) resolve(ctx context.Context, p *subproject) error {
	for _, open := range p.pending {
		for _, round := range rounds(open.declarations) {
			var resolved []pypi.Resolved
			var unresolved []pypi.Unresolved
			err := errNoResolver
			if s.Resolver != nil {
				resolved, unresolved, err = s.Resolver.Resolve(ctx, s.request(p, open.list, round))
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				resolved, unresolved = nil, nil
			}
			r := resolution{subproject: p, pending: open, asked: round}
			r.place(resolved)
			s.explain(r, resolved, unresolved, err)
		}
	}
	return ctx.Err()
}

// rounds splits requirements that no one install could satisfy, such as two
// pins of one name under different markers. Each is reported all the same.
// Those with an index of their own go apart too, since it may be refused.
func rounds(declarations []declaration) [][]declaration {
	byRound := map[string][]declaration{}
	variants := map[string]map[string]int{}
	for _, d := range declarations {
		version, _ := d.pin()
		variant := fmt.Sprint(d.Marker, ";", version, ";", d.variant)
		if variants[d.Name] == nil {
			variants[d.Name] = map[string]int{}
		}
		number, seen := variants[d.Name][variant]
		if !seen {
			number = len(variants[d.Name])
			variants[d.Name][variant] = number
		}
		round := fmt.Sprint(number, d.indexes)
		byRound[round] = append(byRound[round], d)
	}
	return lists.Map(sortedKeys(byRound), func(round string) []declaration { return byRound[round] })
}

func (s *scanner) request(p *subproject, l *list, round []declaration) pypi.Request {
	request := pypi.Request{Python: s.pythonVersion(p), Indexes: round[0].indexes, Resolution: s.Resolution}
	asked := map[string]bool{}
	for _, d := range round {
		// A line counts even where its marker is false.
		d.Marker = ""
		asked[d.Name] = true
		request.Requirements = append(request.Requirements, d.Requirement)
	}
	for _, c := range l.constraints {
		if !c.origin.isSet() && (c.Marker == "" || !asked[c.Name]) {
			request.Constraints = append(request.Constraints, c.Requirement)
		}
	}
	for _, d := range l.declarations {
		if pins := p.pins[d.Name]; !asked[d.Name] && len(pins) > 0 && d.allows(pins[0].version) {
			asked[d.Name] = true
			request.Constraints = append(request.Constraints, exactly(d.Name, pins[0].version).Requirement)
		}
	}
	return request
}

var minorVersion = regexp.MustCompile(`^\s*(?:python-)?(\d\.\d+)`)

func (s *scanner) pythonVersion(p *subproject) string {
	if p.env != nil && p.env.Python != "" {
		return p.env.Python
	}
	for _, runtime := range s.Deployment.Runtimes("python") {
		if match := minorVersion.FindStringSubmatch(runtime.Version); match != nil && runtime.Stage == deploy.Run && s.ownerOf(runtime.File) == p.Dir {
			return match[1]
		}
	}
	for _, file := range []string{path.Join(p.Dir, ".python-version"), path.Join(p.Dir, "runtime.txt"), ".python-version"} {
		text, _ := s.Open(file)
		if match := minorVersion.FindSubmatch(text); match != nil {
			return string(match[1])
		}
	}
	return ""
}

// A resolution is one answer of the resolver, while it is taken in.
type resolution struct {
	*subproject
	pending
	asked []declaration
	// cause gives, for each name, the direct requirement that brings it.
	cause map[string]declaration
}

func (r *resolution) place(resolved []pypi.Resolved) {
	children := map[string][]string{}
	for _, release := range resolved {
		for _, parent := range release.Parents {
			children[parent] = append(children[parent], release.Name)
			r.link(parent, release.Name)
		}
	}
	r.findCauses(children)
	for _, release := range resolved {
		cause := r.causeOf(release.Name)
		_, isPin := cause.pin()
		known := slices.ContainsFunc(r.pins[release.Name], func(pin pinned) bool { return exactly(release.Name, pin.version).allows(release.Version) })
		if known || isPin && cause.Name == release.Name || r.own[release.Name] || r.unreleased[release.Name] {
			continue
		}
		r.selective[cause.File] = true
		pkg := cause.release(release.Version)
		pkg.Name, pkg.Resolved, pkg.Hashes = release.Name, true, nil
		for _, c := range r.constraints[release.Name] {
			if _, ok := c.pin(); ok && c.allows(release.Version) {
				pkg.File, pkg.Line, pkg.Resolved = c.File, c.Line, false
			}
		}
		r.Packages = append(r.Packages, pkg)
	}
}

// findCauses prefers a name's own line, then the nearest production requirement.
func (r *resolution) findCauses(children map[string][]string) {
	r.cause = map[string]declaration{}
	var production, dev []string
	for _, d := range r.asked {
		if first, seen := r.cause[d.Name]; !seen || first.dev && !d.dev {
			r.cause[d.Name] = d
		}
		if d.dev {
			dev = append(dev, d.Name)
		} else {
			production = append(production, d.Name)
		}
	}
	for _, queue := range [][]string{production, dev} {
		for ; len(queue) > 0; queue = queue[1:] {
			for _, child := range children[queue[0]] {
				if _, seen := r.cause[child]; !seen {
					r.cause[child] = r.cause[queue[0]]
					queue = append(queue, child)
				}
			}
		}
	}
}

// causeOf falls back on the list's first line, and on production.
func (r *resolution) causeOf(name string) declaration {
	if cause, ok := r.cause[name]; ok {
		return cause
	}
	return declaration{Location: r.asked[0].Location, indexes: r.list.indexes}
}
