package managers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/lists"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// A change takes copies of one release to another version.
type change struct {
	pkg vuln.Package
	to  string
	// declarations get the ranges at their indexes. Without any, the version is forced.
	declarations []declaration
	ranges       []string
	// holders are the packages whose copies are forced. With none, all copies are.
	holders []vuln.Package
	// kept are ranges that Yarn must leave where they are, though they allow the version.
	kept []string
}

// declared returns the changes' declarations, each with its exact version and its range.
func declared(changes []change) (declarations []declaration, pins, ranges []string) {
	for _, c := range changes {
		declarations, ranges = append(declarations, c.declarations...), append(ranges, c.ranges...)
		pins = append(pins, slices.Repeat([]string{c.to}, len(c.ranges))...)
	}
	return declarations, pins, ranges
}

// A course is the changes that can be made next for a release, and what stands in the
// way of the copies that they will never move.
type course struct {
	changes []change
	stays   []*manager.Blocked
}

func (c *course) add(other course) {
	c.changes = lists.DistinctBy(append(c.changes, other.changes...), func(c change) string {
		return fmt.Sprint(label(c.pkg), c.to, lists.Map(c.holders, label))
	})
	c.stays = append(c.stays, other.stays...)
}

func stay(cause manager.Cause, format string, args ...any) course {
	return course{stays: []*manager.Blocked{obstacle(cause, format, args...)}}
}

// stayFor makes a course of an obstacle, and returns any other error.
func stayFor(err error) (course, error) {
	if blocked, ok := errors.AsType[*manager.Blocked](err); ok {
		return course{stays: []*manager.Blocked{blocked}}, nil
	}
	return course{}, err
}

func obstacle(cause manager.Cause, format string, args ...any) *manager.Blocked {
	return &manager.Blocked{Cause: cause, Why: fmt.Sprintf(format, args...)}
}

// shownStays is how many holders' reasons a message spells out.
const shownStays = 3

// blocked sums up the stays under the first one's cause. It is nil if there are none.
func (c course) blocked() *manager.Blocked {
	if len(c.stays) == 0 {
		return nil
	}
	all, reasons := *c.stays[0], lists.Distinct(lists.Map(c.stays, (*manager.Blocked).Error))
	all.Held = true
	all.Why = strings.Join(reasons[:min(len(reasons), shownStays)], ". Also, ")
	if more := len(reasons) - shownStays; more > 0 {
		all.Why += fmt.Sprintf(". It is held by %d more", more)
	}
	return &all
}

func label(pkg vuln.Package) string { return pkg.Name + "@" + pkg.Version }

// A survey works out courses for one state of the files. It resolves nothing.
type survey struct {
	*Manager
	locked  []vuln.Package
	byLabel map[string]vuln.Package
	bundles bundles
	// hidden are the bundlers whose copies the lockfile leaves out.
	hidden  []vuln.Package
	courses map[string]course
}

func (m *Manager) survey(ctx context.Context) (*survey, error) {
	locked, err := m.Packages(ctx)
	s := &survey{Manager: m, locked: locked, byLabel: map[string]vuln.Package{}, bundles: m.lockedBundles(), courses: map[string]course{}}
	for _, pkg := range locked {
		s.byLabel[label(pkg)] = pkg
	}
	s.hidden = s.unlistedBundlers()
	return s, err
}

// course returns the way for every copy of a release to one of the versions, which are ascending.
func (s *survey) course(ctx context.Context, pkg vuln.Package, versions []string) (course, error) {
	key := fmt.Sprint(label(pkg), versions)
	if known, ok := s.courses[key]; ok {
		return known, nil
	}
	s.courses[key] = course{} // packages may depend on each other
	c, err := s.chart(ctx, pkg, versions)
	s.courses[key] = c
	return c, err
}

func (s *survey) chart(ctx context.Context, pkg vuln.Package, versions []string) (course, error) {
	declarations, err := s.declarations(pkg)
	if err != nil {
		return course{}, err
	}
	isDeclared := len(declarations) > 0
	if len(pkg.Via) > 0 {
		// A direct range that fits this copy has been given another.
		declarations = slices.DeleteFunc(declarations, func(d declaration) bool { return d.direct })
	} else if !isDeclared {
		return stay(manager.Unmoved, "no range in %s accounts for %s %s; install once, to bring the lockfile up to date", s.Path(manifestName), pkg.Name, pkg.Version), nil
	}
	own, err := s.ownCourse(pkg, versions[0], declarations)
	if err != nil || slices.ContainsFunc(declarations, func(d declaration) bool { return !d.direct }) {
		return own, err // an override decides for the holders too
	}
	holders, err := s.holdersOf(ctx, pkg)
	if err != nil {
		return course{}, err
	}
	if len(declarations) > 0 {
		holders = slices.DeleteFunc(holders, func(h holder) bool { return h.peer }) // they get the project's copy
		if d := declarations[0]; len(holders) > 0 {
			own = own.because(fmt.Sprintf("%s:%d requires %s %s", d.file, d.line, d.key, d.spec))
		}
	}
	// npm refuses an override that would touch a direct dependency.
	others, err := s.heldCourse(ctx, pkg, versions, holders, isDeclared)
	if len(own.changes) > 0 {
		// The other copies often follow the project's own.
		own.changes[0].kept, others.changes = s.keptRanges(holders), nil
	}
	own.add(others)
	return own, err
}

// ownCourse moves the copy that the project's own ranges ask for.
func (s *survey) ownCourse(pkg vuln.Package, to string, declarations []declaration) (course, error) {
	if len(declarations) == 0 {
		return course{}, nil
	}
	if !s.Major && ecosystem.NPM.Rules().IsMajor(pkg.Version, to) {
		return stayFor(manager.BlockMajor(pkg, to))
	}
	ranges, err := s.rangesFor(declarations, to)
	if err != nil {
		return stayFor(err)
	}
	return course{changes: []change{{pkg: pkg, to: to, declarations: declarations, ranges: ranges}}}, nil
}
