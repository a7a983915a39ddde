package gradle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"salve/internal/lang/java/gradle/build"
	"salve/internal/lang/java/maven"
)

// A Managed is a version that Spring's dependency management sets.
type Managed struct {
	*build.Dependency
	// BOM is the project's import that holds it, or nil if a script does.
	BOM *build.Dependency
	// Property is the BOM's property that sets it, if one does. That is the version of Governs:
	// the package itself, or a BOM that the first imports.
	Property string
	Governs  *build.Dependency
}

var (
	reference     = regexp.MustCompile(`\$\{([^}]+)\}`)
	onlyReference = regexp.MustCompile(`^\$\{([^}]+)\}$`)
)

// maxImports bounds the nesting of BOMs, and that of properties.
const maxImports = 16

// A bomReader reads BOMs with the project's properties in place of their own.
type bomReader struct {
	*repository
	project *build.Project
}

func (r bomReader) override(name string) (text build.Text, defined bool, err error) {
	if text, ok := r.project.Managed.Properties[name]; ok {
		return text, true, nil
	}
	text, known, defined := r.project.Property(name)
	if name == "version" || !defined {
		return nil, false, nil
	} else if !known {
		return nil, false, fmt.Errorf("the value of the property %s cannot be worked out", name)
	}
	return text, true, nil
}

// overridden returns a BOM's entry with the version that the project's properties give it,
// and the property that is all of that version, if one is.
func (r bomReader) overridden(bom *maven.Model, entry maven.Dependency) (d *build.Dependency, property string, err error) {
	d = fromPOM(entry)
	if match := onlyReference.FindStringSubmatch(entry.Written); match != nil {
		if _, ok := bom.Properties[match[1]]; ok {
			property = match[1]
		}
	}
	text, changed := entry.Written, false
	var whole build.Text
	for range maxImports {
		text = reference.ReplaceAllStringFunc(text, func(ref string) string {
			name := ref[2 : len(ref)-1]
			value, defined, failure := r.override(name)
			if err = cmp.Or(err, failure); defined {
				changed, whole = true, value
				return value.String()
			}
			return cmp.Or(bom.Properties[name].Value, ref)
		})
		if len(text) > 1000 || !reference.MatchString(text) {
			break
		}
	}
	if changed {
		if d.Version = build.Plain(text); whole.String() == text {
			d.Version = whole
		}
	}
	return d, property, err
}

// read returns a BOM's entries by name. Its own win, and then those of its first import.
func (r bomReader) read(ctx context.Context, name, version string, depth int) (map[string]Managed, error) {
	bom, err := r.model(ctx, name, version)
	if err != nil || depth > maxImports {
		return nil, cmp.Or(err, errors.New("its imports nest too deeply"))
	}
	entries := map[string]Managed{}
	for _, entry := range slices.Backward(bom.Imports) {
		d, property, failure := r.overridden(bom, entry)
		imported, other := r.read(ctx, d.Name, d.Version.String(), depth+1)
		err = cmp.Or(err, failure, other)
		for name, m := range imported {
			if _, isOwn := m.Version.Origin(); property != "" && !isOwn {
				m.Property, m.Governs = property, d
			}
			entries[name] = m
		}
	}
	for _, entry := range bom.Managed {
		if entry.Import == nil && entry.Classifier == "" {
			d, property, failure := r.overridden(bom, entry)
			entries[d.Name], err = Managed{Dependency: d, Property: property, Governs: d}, cmp.Or(err, failure)
		}
	}
	return entries, err
}

// managed returns what a project's dependency management sets, by name, and what kept any from being known.
func (r *repository) managed(ctx context.Context, p *build.Project) (all map[string]Managed, gaps []build.Gap) {
	all = map[string]Managed{}
	for _, bom := range p.Managed.BOMs {
		entries, err := bomReader{r, p}.read(ctx, bom.Name, bom.Version.String(), 0)
		if err != nil {
			gaps = append(gaps, build.Gap{Location: bom.At, Name: bom.Name, Why: "the versions that it manages are not all known: " + err.Error()})
		}
		for name, entry := range entries {
			entry.BOM = bom
			entries[name] = entry
		}
		maps.Copy(all, entries)
	}
	for _, d := range p.Managed.Versions {
		all[d.Name] = Managed{Dependency: d}
	}
	return all, gaps
}
