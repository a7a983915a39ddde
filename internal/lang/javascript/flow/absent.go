package flow

import (
	"path"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
	"salve/internal/reach"
	"salve/internal/vuln"
)

// An AbsentImport is an import in the project's production code that finds no module.
// Its Symbol is the specifier.
type AbsentImport struct {
	vuln.Evidence
	// Optional is set if the code may do without it.
	Optional bool
	// Folder is set if the import is computed, and the specifier only a folder that its file names.
	Folder bool
}

// AbsentImports returns the project's imports that find no module.
func (s *Solver) AbsentImports() []AbsentImport { return s.gaps.absent }

// checkPresent records an import of the project's that finds nothing. If it may be an alias
// of a file that only a name keeps out of production, that file runs.
func (s *Solver) checkPresent(from *module, op *summary.Op, at site) {
	specifier := op.Name.Prefix
	found := s.Program.Resolve(from.File, specifier, op.Kind == summary.Import)
	s.noteSpecifier(specifier, found, at)
	if len(found.Files)+len(found.Packages) > 0 || found.External {
		return
	}
	s.gaps.absent = append(s.gaps.absent, AbsentImport{Evidence: at.evidence(specifier), Optional: op.Guarded})
	if _, tail, aliased := strings.Cut(specifier, "/"); aliased && !program.IsRelative(specifier) {
		for _, file := range s.presumed {
			if strings.HasSuffix("/"+strings.TrimSuffix(file, path.Ext(file)), "/"+strings.TrimSuffix(tail, path.Ext(tail))) {
				s.runModule(s.projectFile(file), at.because("an alias may lead to it"))
			}
		}
	}
}

// notePluginFolders records the folders that a computed import of the project's may load from.
func (s *Solver) notePluginFolders(at site) {
	m := at.function.module
	if !m.Package.IsProject() || s.phase != reach.Production {
		return
	}
	for _, f := range m.Functions {
		for _, text := range f.Strings {
			if folder := reach.PluginFolder(text.Value); folder != "" {
				s.gaps.absent = append(s.gaps.absent, AbsentImport{Evidence: at.evidence(folder), Folder: true})
			}
		}
	}
}
