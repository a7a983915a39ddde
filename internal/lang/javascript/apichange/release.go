package apichange

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/javascript/summary"
)

// maxCodeBytes bounds the code that is followed in one release.
const maxCodeBytes = 3 << 20

// A Release is one version of a package, as it was published.
type Release struct {
	Name, Version string
	Files         fs.FS

	manifest manifest
	solver   *solver
	// modules has nil for a file that is loaded and cannot be followed.
	modules map[string]*module
	size    int
	// loadsAny is set if it loads files by a computed name.
	loadsAny bool
}

func (r *Release) open() {
	r.manifest, _ = readManifest(r.Files, ".")
	r.solver, r.modules = newSolver(r.link), map[string]*module{}
}

// module returns nil for a file that is no plain code, or whose names mean nothing.
func (r *Release) module(file string) *module {
	if m, known := r.modules[file]; known {
		return m
	}
	r.modules[file] = nil
	if info, err := fs.Stat(r.Files, file); err != nil || !summary.IsCode(file) || r.size+int(info.Size()) > maxCodeBytes {
		return nil
	}
	text, err := fs.ReadFile(r.Files, file)
	if err != nil || summary.IsOpaque(text) {
		return nil
	}
	r.size += len(text)
	if code := summary.Of(file, text); !code.Unparsed && !code.Outlined {
		r.modules[file] = r.solver.addModule(file, code)
	}
	return r.modules[file]
}

// link follows the release's own files. What another package gives is unknown.
func (r *Release) link(from *module, op *summary.Op) set {
	r.loadsAny = r.loadsAny || !op.Name.Exact
	if !op.Name.Exact || !strings.HasPrefix(op.Name.Prefix, ".") {
		return unknown
	}
	m := from.links[op]
	if _, known := from.links[op]; !known {
		m = r.module(findFile(r.Files, path.Join(path.Dir(from.file), op.Name.Prefix), scriptEndings))
		from.links[op] = m
	}
	if m == nil {
		return unknown
	}
	return r.solver.exports(m, op.Kind == summary.Import)
}

// An answer is what a release says to one step of a use.
type answer int

const (
	doubtful answer = iota
	present
	absent
)

// trace returns the answers to the steps from an entry file, up to the first that is not present.
func (r *Release) trace(ctx context.Context, file string, imported bool, steps []string) (answers []answer) {
	m := r.module(file)
	if m == nil {
		return nil
	}
	// Asking can add to the heap, as by making a first instance, so it goes on until it adds nothing.
	for asked := false; !asked || r.solver.grew; asked = true {
		if !r.solver.solve(ctx) {
			return nil
		}
		values := r.solver.exports(m, imported)
		answers = nil
		for _, step := range steps {
			var a answer
			if values, a = r.take(values, step); a != present {
				answers = append(answers, a)
				break
			}
			answers = append(answers, a)
		}
	}
	return answers
}

func (r *Release) take(values set, step string) (set, answer) {
	if step == callStep || step == newStep {
		if !slices.ContainsFunc(values.objects, func(o *object) bool { return o.function != nil }) {
			if values.unknown || len(values.objects) == 0 {
				return set{}, doubtful
			}
			return set{}, absent
		}
		results := r.solver.call(values, set{}, nil, nil)
		if step == newStep {
			results = r.solver.instances(values).union(results)
		}
		return results, present
	}
	next, defined := lookUp(values, step)
	switch {
	case defined:
		return next, present
	case next.unknown, len(values.objects) == 0, builtIn[step], r.solver.strays[step], r.isInUnreadCode(step):
		return set{}, doubtful
	}
	return set{}, absent
}

// isInUnreadCode reports whether a file that may be loaded, and was not followed, spells a name.
func (r *Release) isInUnreadCode(name string) (found bool) {
	err := fs.WalkDir(r.Files, ".", func(file string, entry fs.DirEntry, err error) error {
		if m, loaded := r.modules[file]; err != nil || entry.IsDir() || !summary.IsCode(file) || m != nil || !loaded && !r.loadsAny {
			return err
		}
		text, err := fs.ReadFile(r.Files, file)
		if found = bytes.Contains(text, []byte(name)); found {
			return fs.SkipAll
		}
		return err
	})
	return found || err != nil
}
