package depfiles

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"salve/internal/download"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pypi"
	"salve/internal/vuln"
)

// unanswered is a package whose version, or whose own requirements, the index did
// not give.
type unanswered struct {
	pypi.Unresolved
	// cause is the project's requirement that brings the package.
	cause declaration
}

// explain accounts for all that the resolver did not answer.
func (s *scanner) explain(r resolution, resolved []pypi.Resolved, unresolved []pypi.Unresolved, err error) {
	mentioned := map[string]bool{}
	missing := slices.Clone(unresolved)
	for _, u := range unresolved {
		mentioned[u.Name] = true
	}
	for _, release := range resolved {
		s.indexAnswered = s.indexAnswered || !mentioned[release.Name]
		mentioned[release.Name] = true
	}
	for _, d := range r.asked {
		if !mentioned[d.Name] {
			mentioned[d.Name] = true
			missing = append(missing, pypi.Unresolved{Name: d.Name, Why: cmp.Or(err, errors.New("the index gave no version")).Error(), Err: err})
		}
	}
	for _, u := range missing {
		if r.own[u.Name] || r.unreleased[u.Name] {
			continue
		}
		r.Incomplete = true
		cause := r.causeOf(u.Name)
		_, isPin := cause.pin()
		u.Pinned = u.Pinned || isPin && cause.Name == u.Name || cause.Name != u.Name && len(r.pins[u.Name]) > 0
		if !u.Pinned {
			r.Unknown = append(r.Unknown, vuln.Package{Ecosystem: ecosystem.PyPI, Name: u.Name, File: cause.File, Line: cause.Line, Dev: cause.dev, Indexes: cause.indexes})
		}
		s.unanswered = append(s.unanswered, unanswered{u, cause})
	}
}

// isFault tells an index that failed from one that the user chose not to ask, and
// from one that lacks a private package. An index that lacks every package is the
// wrong one, or is hiding them for want of credentials.
func (s *scanner) isFault(err error) bool {
	switch {
	case err == nil, errors.Is(err, errNoResolver), errors.Is(err, download.ErrOffline), errors.Is(err, pypi.ErrIndexNotAllowed):
		return false
	case errors.Is(err, pypi.ErrNotListed):
		return !s.indexAnswered
	}
	return true
}

// listUnanswered lists each package that has no version. The pins whose own
// requirements are unknown share one entry for each file, or only a warning where
// the user chose to ask no index.
func (s *scanner) listUnanswered() {
	const nextStep = "add a lockfile or pass --python-env"
	type kind struct {
		file       string
		fault, dev bool
	}
	pins := map[kind][]unanswered{}
	var notAsked []unanswered
	for _, u := range s.unanswered {
		switch k := (kind{u.cause.File, s.isFault(u.Err), u.cause.dev}); {
		case !u.Pinned:
			s.result.Unchecked = append(s.result.Unchecked, vuln.Unchecked{File: k.file, Line: u.cause.Line, Name: u.Name, Fault: k.fault, Dev: k.dev,
				Why: "no version is pinned, and none could be chosen (" + u.Why + "); pin it, add a lockfile, or pass --python-env"})
		case errors.Is(u.Err, errNoResolver), errors.Is(u.Err, download.ErrOffline):
			notAsked = append(notAsked, u)
		default:
			pins[k] = append(pins[k], u)
		}
	}
	for k, list := range pins {
		s.result.Unchecked = append(s.result.Unchecked, vuln.Unchecked{File: k.file, Line: list[0].cause.Line, Fault: k.fault, Dev: k.dev,
			Why: "the indirect requirements of " + countNames(list) + " are unknown (" + list[0].Name + ": " + list[0].Why + "); to check them, " + nextStep})
	}
	if len(notAsked) > 0 {
		s.Status.Warn("unlisted transitive requirements of " + countNames(notAsked) + " were not looked for (" +
			notAsked[0].Name + ": " + notAsked[0].Why + "); to check them, " + nextStep)
	}
}

// countNames gives one package by name, and more by their number.
func countNames(list []unanswered) string {
	names := map[string]bool{}
	for _, u := range list {
		names[u.Name] = true
	}
	if len(names) == 1 {
		return list[0].Name
	}
	return fmt.Sprintf("%d Python packages", len(names))
}
