package maven

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"salve/internal/vuln"
)

// maxAncestors bounds a chain of parents, and one of imports.
const maxAncestors = 64

// A Model is an effective POM: with its parents, active profiles and imported BOMs, and with
// its properties expanded. A property that has no value stays as "${name}". Models are
// shared, so callers must not change one.
type Model struct {
	// Artifact's Type is the packaging.
	Artifact
	// File is empty unless the POM is the project's.
	File string
	// Dependencies have the versions, scopes and exclusions that Managed gives them.
	Dependencies []Dependency
	// Managed is dependencyManagement, with each import replaced by the BOM's entries.
	Managed []Dependency
	// Parents are the <parent> elements from the nearest up, and Imports the BOMs.
	Parents, Imports []Dependency
	Properties       map[string]Property
	Repositories     []Repository
	// Relocation is where the release has moved to, or nil.
	Relocation *Artifact
	// GradleMetadata is set when the POM says that a file of type "module" is beside it.
	GradleMetadata bool
	// Inactive are the profiles in the project's own files that do not apply.
	Inactive []Profile
	// Faults are the parents and BOMs that could not be read. Only a POM of the project is
	// built without them, so that the versions which it states are still known.
	Faults []error
}

// tolerate records a fault of one of the project's POMs, and returns that of any other.
func (m *Model) tolerate(err error) error {
	if m.File == "" {
		return err
	}
	m.Faults = append(m.Faults, err)
	return nil
}

// A Profile is the id and the place of a <profile>.
type Profile struct {
	ID string
	At vuln.Location
}

// An Error is a failure that a line of the project leads to.
type Error struct {
	At vuln.Location
	// Name is the package that could not be read.
	Name string
	Err  error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func failure(role string, d Dependency, err error) error {
	err = fmt.Errorf("the %s %s: %w", role, d.Artifact, err)
	if d.At.File == "" {
		return err
	}
	return &Error{d.At, d.Name(), err}
}

// A request is the circumstances in which a model is built.
type request struct {
	in scope
	on activation
	// own is set for the project's modules and the BOMs that they import, where the
	// command's properties beat the POM's.
	own bool
	// importing is the chain of BOMs that led here.
	importing []string
}

// Model returns a release's effective POM. It does not follow a relocation.
func (r *Resolver) Model(ctx context.Context, a Artifact) (*Model, error) {
	in, err := r.scope()
	if err != nil {
		return nil, err
	}
	return r.model(ctx, a, request{in: in})
}

// model is not built under a lock, as two BOMs that import each other would wait for ever.
func (r *Resolver) model(ctx context.Context, a Artifact, req request) (*Model, error) {
	id := fmt.Sprint(a, req.own, req.in.key, req.in.folders)
	if known, ok := r.models.Load(id); ok {
		return known.(*Model), nil
	}
	p, err := r.pom(ctx, a, req.in)
	if err != nil {
		return nil, err
	}
	req.on = r.activation(p)
	m, err := r.build(ctx, p, req)
	if err == nil {
		r.models.Store(id, m)
	}
	return m, err
}

func (r *Resolver) build(ctx context.Context, p *pom, req request) (*Model, error) {
	m := &Model{File: p.file, GradleMetadata: p.gradleMetadata}
	all, err := r.inherit(ctx, m, p, req)
	if err != nil {
		return nil, err
	}
	values := r.expander(p, all.properties, req)
	m.Artifact, m.Properties, m.Repositories = values.artifact(p.Artifact), all.properties, values.repositories(all.repositories)
	if p.relocation != nil {
		to := values.artifact(*p.relocation)
		m.Relocation = &Artifact{Group: cmp.Or(to.Group, m.Group), ID: cmp.Or(to.ID, m.ID), Version: cmp.Or(to.Version, m.Version)}
	}
	for _, d := range values.dependencies(all.managed) {
		if d.Scope == "import" && d.Type == "pom" {
			m.Imports = append(m.Imports, d)
		} else {
			m.Managed = append(m.Managed, d)
		}
	}
	req.in = req.in.with(m.Repositories)
	if err := r.importBOMs(ctx, m, req); err != nil {
		return nil, err
	}
	m.Dependencies = values.dependencies(all.dependencies)
	for i := range m.Dependencies {
		m.manage(&m.Dependencies[i])
	}
	return m, nil
}

// inherit returns p's content over that of its parents, and records them in m.
func (r *Resolver) inherit(ctx context.Context, m *Model, p *pom, req request) (content, error) {
	own := content{maps.Clone(p.properties), merge(p.dependencies, p.dependencies, true), p.managed, p.repositories, nil}
	active := req.on.active(p.profiles)
	for _, profile := range active {
		maps.Copy(own.properties, profile.properties)
		own.dependencies, own.managed = merge(own.dependencies, profile.dependencies, true), merge(own.managed, profile.managed, true)
		own.repositories = slices.Concat(profile.repositories, own.repositories)
	}
	for _, candidate := range p.profiles {
		matters := len(candidate.properties)+len(candidate.dependencies)+len(candidate.managed) > 0
		if p.file != "" && matters && !slices.ContainsFunc(active, func(p profile) bool { return p.id == candidate.id }) {
			m.Inactive = append(m.Inactive, Profile{candidate.id, candidate.at})
		}
	}
	if len(m.Parents) == 0 && p.file != "" {
		for name, value := range r.client.settings.properties {
			own.properties[name] = Property{Value: value}
		}
	}
	if p.parent == nil {
		return own, nil
	}
	values := r.expander(p, own.properties, req)
	declared := *p.parent
	declared.Artifact = values.artifact(declared.Artifact)
	if len(m.Parents) >= maxAncestors || slices.ContainsFunc(m.Parents, func(d Dependency) bool { return d.Artifact == declared.Artifact }) {
		return content{}, fmt.Errorf("it is its own ancestor, or has more than %d; remove one <parent>", maxAncestors)
	}
	m.Parents = append(m.Parents, declared)
	req.in = req.in.with(values.repositories(own.repositories))
	parent, err := r.parent(ctx, p, declared.Artifact, req.in)
	var above content
	if err == nil {
		above, err = r.inherit(ctx, m, parent, req)
	}
	if err != nil {
		if err = failure("parent", declared, err); p.file == "" {
			return content{}, err
		}
		return own, m.tolerate(err)
	}
	maps.Copy(above.properties, own.properties)
	return content{
		properties: above.properties, repositories: slices.Concat(own.repositories, above.repositories),
		dependencies: merge(own.dependencies, above.dependencies, false), managed: merge(own.managed, above.managed, false),
	}, nil
}

func (r *Resolver) parent(ctx context.Context, child *pom, a Artifact, in scope) (*pom, error) {
	if child.file != "" {
		if found, err := r.project.parent(child, a); found != nil || err != nil {
			return found, err
		}
	}
	var err error
	if a.Version, err = r.choose(ctx, a, nil, in); err != nil {
		return nil, err
	}
	return r.pom(ctx, a, in)
}

// entryKey is how a POM tells its entries apart.
func entryKey(d *Dependency) key { return key{d.Group, d.ID, d.Classifier, cmp.Or(d.Type, "jar")} }

// merge adds entries to a list. One with the key of another replaces it whole, in its place, or is dropped.
func merge(list, more []Dependency, replace bool) []Dependency {
	if len(more) == 0 {
		return list
	}
	merged, places := make([]Dependency, 0, len(list)+len(more)), make(map[key]int, len(list)+len(more))
	add := func(entries []Dependency, replace bool) {
		for i := range entries {
			id := entryKey(&entries[i])
			if at, known := places[id]; !known {
				places[id], merged = len(merged), append(merged, entries[i])
			} else if replace {
				merged[at] = entries[i]
			}
		}
	}
	add(list, true)
	add(more, replace)
	return merged
}

func (r *Resolver) importBOMs(ctx context.Context, m *Model, req request) error {
	if req.importing = append(slices.Clip(req.importing), m.String()); len(req.importing) > maxAncestors {
		return fmt.Errorf("imports nest more than %d deep; remove one", maxAncestors)
	}
	var fetching sync.WaitGroup
	for _, d := range m.Imports {
		fetching.Go(func() { _, _ = r.pom(ctx, d.Artifact, req.in) }) // the loop below reports a failure
	}
	fetching.Wait()
	var imported []Dependency
	for i, d := range m.Imports {
		var bom *Model
		var err error
		if slices.Contains(req.importing, d.String()) {
			err = fmt.Errorf("the imports form a cycle from %s; remove one", strings.Join(req.importing, " to "))
		} else if d.Version, err = r.choose(ctx, d.Artifact, nil, req.in); err == nil {
			bom, err = r.model(ctx, d.Artifact, req)
		}
		if err != nil {
			if err = m.tolerate(failure("BOM", m.Imports[i], err)); err != nil {
				return err
			}
			continue
		}
		m.Faults = append(m.Faults, bom.Faults...)
		for _, entry := range bom.Managed {
			if entry.Import == nil || entry.Import.At.File == "" {
				entry.Import = &m.Imports[i]
			}
			imported = append(imported, entry)
		}
	}
	m.Managed = merge(m.Managed, imported, false)
	return nil
}

// manage fills in what a dependency leaves to dependencyManagement.
func (m *Model) manage(d *Dependency) {
	for i := range m.Managed {
		entry := &m.Managed[i]
		if entry.ID != d.ID || entryKey(entry) != entryKey(d) {
			continue
		}
		if d.Version == "" {
			d.takeVersion(entry)
		}
		if len(d.Exclusions) == 0 {
			d.Exclusions = entry.Exclusions
		}
		d.Scope = cmp.Or(d.Scope, entry.Scope)
	}
	d.Scope = cmp.Or(d.Scope, "compile")
}

func (d *Dependency) takeVersion(from *Dependency) {
	d.Version, d.Written, d.WrittenAt, d.Import = from.Version, from.Written, from.WrittenAt, from.Import
}
