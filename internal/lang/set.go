package lang

import (
	"fmt"
	"io/fs"
	"slices"

	"salve/internal/inventory"
	"salve/internal/inventory/scanreport"
	"salve/internal/notes"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// A Set is the languages that a build of salve has.
type Set []Language

// Settings returns the languages' settings of some kinds.
func (s Set) Settings(kinds ...Kind) (all []Setting) {
	for _, l := range s {
		for _, setting := range l.Settings {
			if slices.Contains(kinds, setting.Kind) {
				all = append(all, setting)
			}
		}
	}
	return all
}

// SettingNames returns the names of those settings.
func (s Set) SettingNames(kinds ...Kind) (names []string) {
	for _, setting := range s.Settings(kinds...) {
		names = append(names, setting.Name)
	}
	return names
}

// Dialects returns what each language adds to the notes.
func (s Set) Dialects() notes.Dialects {
	dialects := notes.Dialects{}
	for _, l := range s {
		dialects[l.Ecosystem] = l.Notes
	}
	return dialects
}

// LoadNotes returns the languages' built-in notes, and those in the user's files.
func (s Set) LoadNotes(files ...string) (*notes.Set, error) {
	return notes.Load(s.Dialects(), files...)
}

// Reports returns the formats of the languages' audit tools.
func (s Set) Reports() (all []scanreport.Format) {
	for _, l := range s {
		all = append(all, l.Reports...)
	}
	return all
}

// Vendored is [Language.Vendored] for a package of any of the languages.
func (s Set) Vendored(tree fs.FS, dir string, pkg vuln.Package) []Copy {
	for _, l := range s {
		if l.Ecosystem == pkg.Ecosystem && l.Vendored != nil {
			return l.Vendored(tree, dir, pkg)
		}
	}
	return nil
}

// Opened is the parts of a set's languages, in its order.
type Opened []OpenLanguage

// An OpenLanguage is a language with its parts.
type OpenLanguage struct {
	Language
	Parts
}

// Open returns the parts of every language.
func (s Set) Open(config Config) (Opened, error) {
	opened := make(Opened, len(s))
	for i, l := range s {
		opened[i].Language = l
		if l.Open == nil {
			continue
		}
		parts, err := l.Open(config)
		if err != nil {
			return nil, err
		}
		if rules := l.Ecosystem.Rules(); parts.Upgrades != nil && (rules.IsPrerelease == nil || rules.IsMajor == nil) {
			return nil, fmt.Errorf("%s has a package manager, but does not say what a prerelease and a major step are", l.Ecosystem)
		}
		opened[i].Parts = parts
	}
	return opened, nil
}

// Readers returns the readers of dependency files.
func (o Opened) Readers() (all []inventory.Reader) {
	for _, l := range o {
		all = append(all, l.Files)
	}
	return all
}

// Tools returns the package managers of the languages that have any.
func (o Opened) Tools() manager.Tools {
	tools := manager.Tools{}
	for _, l := range o {
		if l.Upgrades != nil {
			tools[l.Ecosystem] = *l.Upgrades
		}
	}
	return tools
}
