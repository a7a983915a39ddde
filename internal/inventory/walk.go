package inventory

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/inventory/python"
	"salve/internal/pydist"
	"salve/internal/vuln"
)

// skippedFolders hold history, caches or installed copies of dependencies.
var skippedFolders = strings.Fields(`.git .hg .svn .bzr .jj node_modules .pnpm-store .yarn .npm .next .nuxt
	__pycache__ __pypackages__ site-packages dist-packages .eggs .tox .nox .mypy_cache .pytest_cache .ruff_cache
	.ipynb_checkpoints .cache .gradle .m2 .terraform`)

// skipMarkers are files that only a cache or a vendored crate has.
var skipMarkers = []string{"CACHEDIR.TAG", ".cargo-checksum.json"}

// A tree is what a walk found, in lexical order.
type tree struct {
	files     []string
	venvs     []python.Venv
	unchecked []vuln.Unchecked
}

type walker struct {
	*project
	tree
	exclude  Globs
	distrust bool
}

func (p *project) walk(ctx context.Context, options Options) (tree, error) {
	excluded, err := ParseGlobs(options.Exclude)
	if err != nil {
		return tree{}, err
	}
	w := walker{project: p, exclude: excluded, distrust: options.Distrust}
	err = w.visit(ctx, ".")
	return w.tree, err
}

func (w *walker) visit(ctx context.Context, dir string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	full := filepath.Join(w.root, filepath.FromSlash(dir))
	entries, err := os.ReadDir(full)
	if err != nil {
		w.unchecked = append(w.unchecked, explain(dir, withoutPath(err)))
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return slices.Contains(names, e.Name()) })
	}
	isEnv := has("pyvenv.cfg", "conda-meta", "bin", "Scripts") && pydist.IsEnv(full)
	switch {
	case w.distrust && path.Base(dir) != "vendor":
	case isEnv && (dir == "." || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return python.Matches(e.Name()) })):
		// "python -m venv ." mixes the environment with the project.
		w.venvs = append(w.venvs, python.Venv{Path: dir, Dir: dir})
	case isEnv:
		w.venvs = append(w.venvs, python.Venv{Path: dir, Dir: servedFolder(dir)})
		return nil
	case dir != "." && has(skipMarkers...), path.Base(dir) == "vendor" && has("modules.txt"):
		return nil
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case w.exclude.Match(name):
		case !entry.IsDir():
			w.files = append(w.files, name)
		case !isSkipped(name):
			if err := w.visit(ctx, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func isSkipped(dir string) bool {
	return slices.Contains(skippedFolders, path.Base(dir)) || strings.HasSuffix("/"+dir, "/vendor/bundle") ||
		strings.HasSuffix(dir, ".egg-info") || strings.HasSuffix(dir, ".dist-info")
}

// servedFolder returns the folder that an environment is for: its parent, past
// folders such as .direnv and .pixi/envs that only hold environments.
func servedFolder(env string) string {
	dir := path.Dir(env)
	for dir != "." && (path.Base(dir)[0] == '.' || path.Base(dir) == "envs" || path.Base(dir) == "venvs") {
		dir = path.Dir(dir)
	}
	return dir
}
