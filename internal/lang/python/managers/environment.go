package managers

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"salve/internal/lang/python/pydist"
	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/source"
)

var minorVersion = regexp.MustCompile(`^\s*(?:python-)?(\d\.\d+)`)

// statedVersion returns the Python that the project is used with, or "".
func (m *Manager) statedVersion() string {
	if env, ok := m.Env.(*pydist.Env); ok && env.Python != "" {
		return env.Python
	}
	for _, name := range []string{m.Path(".python-version"), m.Path("runtime.txt"), ".python-version"} {
		data, _ := m.Read(name)
		if match := minorVersion.FindSubmatch(data); match != nil {
			return string(match[1])
		}
	}
	return ""
}

// findInterpreter takes none from inside the project, unless the user names it.
func (m *Manager) findInterpreter(ctx context.Context) error {
	if m.program != "" {
		return nil
	}
	names := []string{m.Interpreter}
	if m.Interpreter == "" {
		names = nil
		for _, version := range []string{m.statedVersion(), minorVersion.FindString(m.target())} {
			if version != "" {
				names = append(names, "python"+version)
			}
		}
		names = append(names, "python3", "python")
	}
	const describe = "import sys; print('%d.%d.%d' % sys.version_info[:3], getattr(sys, '_base_executable', sys.executable))"
	for _, name := range names {
		out, err := m.Runner.Run(ctx, name, "-I", "-S", "-c", describe)
		if version, program, ok := strings.Cut(strings.TrimSpace(out), " "); err == nil && ok {
			m.version, m.program = version, program
			return nil
		}
	}
	return cmp.Or(ctx.Err(), manager.Block(manager.Unsupported, "%s cannot be run; name an interpreter with --python", names[0]))
}

func (m *Manager) venv() string { return filepath.Join(m.Spare, "venv") }

func (m *Manager) bin() string {
	if runtime.GOOS == "windows" {
		return filepath.Join(m.venv(), "Scripts")
	}
	return filepath.Join(m.venv(), "bin")
}

func (m *Manager) python() string { return filepath.Join(m.bin(), "python") }

// Activate implements [manager.Manager]. `uv run` and `poetry run` use the
// environment too.
func (m *Manager) Activate(r command.Runner) command.Runner {
	return r.Preferring(m.bin()).
		Without("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON", "UV_PYTHON", "UV_SYSTEM_PYTHON", "UV_PROJECT", "UV_WORKING_DIR").
		With("VIRTUAL_ENV="+m.venv(), "UV_PROJECT_ENVIRONMENT="+m.venv(), "PIP_USER=0", "PIP_DISABLE_PIP_VERSION_CHECK=1")
}

// tool returns the runner for package managers.
func (m *Manager) tool() command.Runner {
	return m.Activate(m.Runner).Without("UV_FROZEN", "UV_LOCKED").With("NO_COLOR=1", "UV_NO_WRAP=1", "PIP_NO_INPUT=1")
}

// Installed implements [manager.Inspector].
func (m *Manager) Installed(_ context.Context, name string) string {
	if env, err := pydist.OpenEnv(m.venv()); err == nil {
		for _, dist := range env.Distributions {
			if dist.Name == name {
				return dist.Version
			}
		}
	}
	return ""
}

func (m *Manager) createOnce(ctx context.Context) error {
	if source.IsEnvironment(m.venv()) {
		return nil
	}
	return m.create(ctx)
}

// create makes an empty environment. A used one would still hold the packages
// that an upgrade dropped, and hide that the project needs them.
func (m *Manager) create(ctx context.Context) error {
	if err := errors.Join(m.findInterpreter(ctx), os.RemoveAll(m.venv())); err != nil {
		return err
	}
	pristine := filepath.Join(m.Spare, "pristine")
	if source.IsEnvironment(pristine) {
		return clone(pristine, m.venv())
	}
	args := []string{"-I", "-m", "venv", m.venv()}
	if m.Has(uvLock) || m.Has(poetryLock) {
		args = append(args, "--without-pip")
	}
	_, err := m.Runner.Run(ctx, m.program, args...)
	if _, missing := m.Runner.Find("uv"); err != nil && missing == nil {
		// Debian's Python comes without the module that installs pip.
		_ = os.RemoveAll(m.venv())
		_, err = m.Runner.Run(ctx, "uv", "venv", "--seed", "--python", m.program, m.venv())
	}
	if err != nil {
		return err
	}
	if m.Env != nil {
		if own, err := filepath.Rel(m.Origin, m.Env.Folder()); err == nil && filepath.IsLocal(own) {
			// For a test command such as .venv/bin/pytest. Others do without the link.
			_ = os.Symlink(m.venv(), filepath.Join(m.Root, own))
		}
	}
	return clone(m.venv(), pristine)
}

// clone copies an environment by hard links. Installers replace files, and do
// not write into them.
func clone(from, to string) error {
	return filepath.WalkDir(from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(to, strings.TrimPrefix(name, from))
		switch {
		case entry.IsDir():
			return os.Mkdir(target, 0o777)
		case entry.Type().IsRegular():
			return os.Link(name, target)
		}
		link, err := os.Readlink(name)
		if err != nil {
			return err
		}
		return os.Symlink(link, target)
	})
}
