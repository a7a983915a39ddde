package pypi

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"salve/internal/lang/python/pep508"
	"salve/internal/status"
)

// facts fetches what one resolution needs to know, each thing once, in parallel.
type facts struct {
	ctx    context.Context
	cancel context.CancelFunc
	client *Client
	scope  scope
	task   status.Task

	running            sync.WaitGroup
	releases, catalogs sync.Map
}

func newFacts(ctx context.Context, c *Client, sc scope, task status.Task) *facts {
	f := &facts{client: c, scope: sc, task: task}
	f.ctx, f.cancel = context.WithCancel(ctx)
	return f
}

// close ends the fetches that turned out not to be needed.
func (f *facts) close() {
	f.cancel()
	f.running.Wait()
}

type future[T any] struct {
	done  chan struct{}
	value T
}

func (f *future[T]) wait() T {
	<-f.done
	return f.value
}

func start[T any](f *facts, started *sync.Map, key string, compute func() T) *future[T] {
	if known, ok := started.Load(key); ok {
		return known.(*future[T])
	}
	known, raced := started.LoadOrStore(key, &future[T]{done: make(chan struct{})})
	result := known.(*future[T])
	if !raced {
		f.running.Go(func() {
			defer close(result.done)
			result.value = compute()
		})
	}
	return result
}

// A need is a requirement with its specifier parsed.
type need struct {
	pep508.Requirement
	specifier pep508.Specifier
}

func newNeed(r pep508.Requirement) need {
	specifier, _ := pep508.ParseSpecifier(r.Specifier) // Parse has checked it.
	return need{r, specifier}
}

// A release is one version's metadata. doubt says why needs may not be all.
type release struct {
	needs          []need
	requiresPython string
	doubt          string
	// err is set when the metadata could not be fetched.
	err error
}

func (f *facts) release(name, version string) *future[release] {
	return start(f, &f.releases, name+" "+version, func() release {
		defer f.task.Add(1)
		if _, err := checkName(name); err != nil {
			return release{doubt: err.Error()}
		}
		m, err := f.client.metadata(f.ctx, f.scope, name, version)
		if err != nil {
			return release{doubt: fmt.Sprintf("the requirements of %s are unknown: %v", version, err), err: err}
		}
		r := release{requiresPython: m.RequiresPython}
		if m.Computed {
			r.doubt = version + " has no wheel, and only running its build would tell all its requirements"
		}
		for _, text := range m.Requires {
			if parsed, err := pep508.Parse(missingComma.ReplaceAllString(text, "$1,$2")); err != nil {
				r.doubt = fmt.Sprintf("one of the requirements of %s cannot be read: %v", version, err)
			} else {
				r.needs = append(r.needs, newNeed(parsed))
			}
		}
		return r
	})
}

// A catalog is a package's versions, newest first.
type catalog struct {
	candidates []candidate
	err        error
}

type candidate struct {
	version pep508.Version
	yanked  bool
	// supported is about Requires-Python; installable also about wheel tags.
	supported, installable bool
}

func (f *facts) catalog(name string, python pep508.Version) *future[catalog] {
	return start(f, &f.catalogs, name, func() catalog {
		if _, err := checkName(name); err != nil {
			return catalog{err: err}
		}
		offers, err := f.client.offers(f.ctx, f.scope, name)
		found := catalog{err: err}
		supported := map[string]bool{}
		for _, o := range slices.Backward(offers) {
			c := candidate{version: o.version, yanked: o.yanked()}
			for _, file := range o.files {
				if _, seen := supported[file.RequiresPython]; !seen {
					supported[file.RequiresPython] = supports(file.RequiresPython, python)
				}
				if supported[file.RequiresPython] && !c.installable {
					c.supported, c.installable = true, installs(file, python)
				}
			}
			found.candidates = append(found.candidates, c)
		}
		return found
	})
}

// options returns the versions that satisfy all of needs, best first. Each
// tier is used only when those before it are empty.
func (c catalog) options(needs []need, t target) []pep508.Version {
	var pinned, prereleases bool
	for _, n := range needs {
		_, isPin := n.specifier.Pin()
		pinned, prereleases = pinned || isPin, prereleases || n.specifier.NamesPrerelease()
	}
	var tiers [6][]pep508.Version
	for _, candidate := range c.candidates {
		tier := 0
		switch {
		case slices.ContainsFunc(needs, func(n need) bool { return !n.specifier.Allows(candidate.version) }):
			continue
		case candidate.yanked && !pinned, !candidate.supported && !pinned && !t.assumed:
			continue
		case !candidate.supported:
			tier = 4
		case !candidate.installable:
			tier = 2
		}
		if candidate.version.Prerelease() && !prereleases {
			tier++
		}
		tiers[tier] = append(tiers[tier], candidate.version)
	}
	for _, tier := range tiers {
		if len(tier) > 0 {
			return tier
		}
	}
	return nil
}

// missingComma matches where a comma is missing from ">=0.1.4<1", which old installers accepted.
var missingComma = regexp.MustCompile(`(\d)([<>])`)
