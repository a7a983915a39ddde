package managers

import (
	"context"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/pep508"
	"salve/internal/lang/python/pypi"
	"salve/internal/skill/deps/edit"
	"salve/internal/skill/deps/manager"
)

func (s *solver) declarationsOf(name string) iter.Seq2[*document, declaration] {
	return func(yield func(*document, declaration) bool) {
		for _, d := range s.documents {
			for _, found := range d.declarations {
				if found.name == name && !yield(d, found) {
					return
				}
			}
		}
	}
}

func (d *document) place(found declaration) string {
	return fmt.Sprintf("%s:%d", d.path, d.Line(found.specifier.start))
}

// excluding returns the place of a "!=" that rules a version out, or "".
func (s *solver) excluding(name, version string) string {
	for d, found := range s.declarationsOf(name) {
		clauses, _ := d.specifierOf(found).branch(s.before[name].Version)
		if slices.ContainsFunc(clauses, func(c clause) bool { return c.operator == "!=" && !c.allows(version) }) {
			return d.place(found)
		}
	}
	return ""
}

// rewrite brings the hand-kept files in line with the moves.
func (s *solver) rewrite(ctx context.Context) error {
	for _, d := range s.documents {
		var changes []edit.Change
		for _, found := range d.declarations {
			if !slices.Contains(s.moved, found.name) {
				continue
			}
			more, err := s.changesTo(ctx, d, found)
			if err != nil {
				return err
			}
			changes = append(changes, more...)
		}
		if err := s.save(d, changes); err != nil {
			return err
		}
	}
	return nil
}

// changesTo leaves alone a declaration of another version, as for another Python.
func (s *solver) changesTo(ctx context.Context, d *document, found declaration) ([]edit.Change, error) {
	pkg, to := s.before[found.name], s.at[found.name]
	specifier := d.specifierOf(found)
	clauses, _ := specifier.branch(pkg.Version)
	_, allowed := specifier.branch(to)
	var changes []edit.Change
	for _, c := range clauses {
		switch isFloor := c.operator == ">=" || c.operator == "^" || c.operator == "~" || c.operator == "~="; {
		case allowed || c.allows(to):
			if isFloor && s.raiseFloor && found.name == s.goal && c.allows(to) {
				changes = append(changes, c.movedTo(to))
			}
		case c.isCap() && !s.Major:
			return nil, manager.Block(manager.OwnCap, "it takes %s %s, and %s asks for %s%s", pkg.Name, to, d.place(found), c.operator, c.version)
		default:
			changes = append(changes, c.movedTo(to))
		}
	}
	if len(changes) > 0 && len(found.hashes) > 0 {
		hashes, err := s.Index.Hashes(ctx, pkg.Name, to, pkg.Indexes)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", manager.ErrUnreachable, err)
		}
		changes = append(changes, d.rehash(found, hashes))
	}
	return changes, nil
}

var generatedHeader = regexp.MustCompile(`(?i)\A(?:#.*\n|\n)*?#.*generated (by|via|with) (pip-compile|uv)`)

func (d *document) isHashed() bool {
	return slices.ContainsFunc(d.declarations, func(found declaration) bool { return len(found.hashes) > 0 })
}

func (d *document) lists(name string) bool {
	return slices.ContainsFunc(d.declarations, func(found declaration) bool { return found.name == name })
}

// completeFiles adds what the new releases newly require to the files that must
// list everything: those with hashes, and a compiler's. The compiler gets the
// first try, if recompile is not nil.
func (s *solver) completeFiles(ctx context.Context, recompile func(context.Context, *document) (bool, error)) error {
	for _, d := range s.documents {
		if !d.isList || !d.isHashed() && !generatedHeader.MatchString(d.Text) {
			continue
		}
		missing := s.newlyRequired(ctx, d)
		if len(missing) == 0 {
			continue
		}
		if recompile != nil {
			if done, err := recompile(ctx, d); err != nil {
				return err
			} else if done {
				continue
			}
		}
		if err := s.add(ctx, d, missing); err != nil {
			return err
		}
	}
	return nil
}

func (s *solver) newlyRequired(ctx context.Context, d *document) []edge {
	var missing []edge
	for _, name := range s.moved {
		if !d.lists(name) {
			continue
		}
		old := s.requires(ctx, map[string]string{name: s.before[name].Version})
		for _, e := range s.requires(ctx, map[string]string{name: s.at[name]}) {
			if !d.lists(e.Name) && !slices.ContainsFunc(old, func(other edge) bool { return other.Name == e.Name }) {
				missing = append(missing, e)
			}
		}
	}
	return missing
}

// add writes pins for the missing requirements and theirs, in a compiler's order.
func (s *solver) add(ctx context.Context, d *document, missing []edge) error {
	request := pypi.Request{Python: s.target(), Indexes: s.before[s.goal].Indexes}
	for _, e := range missing {
		e.Marker = ""
		request.Requirements = append(request.Requirements, e.Requirement)
	}
	for name, version := range s.at {
		request.Constraints = append(request.Constraints, pep508.Requirement{Name: name, Specifier: "==" + version})
	}
	resolved, unresolved, err := s.Index.Resolve(ctx, request)
	if err != nil {
		return err
	}
	if len(unresolved) > 0 {
		return manager.Block(manager.Conflict, "%s would need %s, which cannot be added (%s); compile the file again", d.path, unresolved[0].Name, unresolved[0].Why)
	}
	var changes []edit.Change
	for _, release := range resolved {
		if d.lists(release.Name) {
			continue
		}
		entry := release.Name + "==" + release.Version
		if d.isHashed() {
			hashes, err := s.Index.Hashes(ctx, release.Name, release.Version, request.Indexes)
			if err != nil {
				return fmt.Errorf("%w: %w", manager.ErrUnreachable, err)
			}
			entry = strings.Join(append([]string{entry}, hashes...), " \\\n    --hash=")
		}
		for _, e := range missing {
			if e.Name == release.Name {
				release.Parents = append(release.Parents, e.parent)
			}
		}
		changes = append(changes, d.insertion(release.Name, entry+"\n    # via "+strings.Join(release.Parents, ", ")))
	}
	return s.save(d, changes)
}

func (d *document) insertion(name, entry string) edit.Change {
	for _, found := range d.declarations {
		if found.name > name {
			return edit.Change{Start: found.whole.start, End: found.whole.start, With: entry + "\n"}
		}
	}
	end := d.declarations[len(d.declarations)-1].whole.end
	return edit.Change{Start: end, End: end, With: "\n" + entry}
}
