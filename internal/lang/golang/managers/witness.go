package managers

import (
	"debug/buildinfo"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
	"salve/internal/source"
)

// recordingGo stands before the go command on PATH. It writes down its folder and its arguments.
const recordingGo = "#!/bin/sh\n{ pwd -P; printf '%s\\n' \"$@\" $GOFLAGS; } >>\"${0%/*}/../$$.log\"\nexec 'GO' \"$@\"\n"

// Watch implements [manager.Witness].
func (m *Manager) Watch(r command.Runner) (command.Runner, error) {
	program, err := r.Find("go")
	if err != nil {
		return r, err
	}
	script := strings.Replace(recordingGo, "'GO'", "'"+strings.ReplaceAll(program, "'", `'\''`)+"'", 1)
	if err := m.Record().Reset(map[string]string{"bin/go": script}); err != nil {
		return r, err
	}
	return r.Preferring(m.Record().Path("bin")), m.removePrograms()
}

// removePrograms deletes those that were built from the module. A Makefile seldom
// knows that they depend on go.mod, and would test the old versions in them.
func (m *Manager) removePrograms() error {
	mod, err := m.modFile()
	if err != nil || mod.Module == nil {
		return err
	}
	return filepath.WalkDir(m.Root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil // nor could the tests read it
		case entry.IsDir() && slices.Contains([]string{".git", "node_modules", "testdata", "vendor"}, entry.Name()):
			return fs.SkipDir
		}
		if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 && filepath.Ext(name) != ".exe" {
			return nil
		}
		if built, err := buildinfo.ReadFile(name); err == nil && built.Main.Path == mod.Module.Mod.Path {
			return os.Remove(name)
		}
		return nil
	})
}

// Uses implements [manager.Witness].
func (m *Manager) Uses(name string) (uses []manager.Use, unseen string) {
	own, err := m.modFile()
	ownFile := filepath.Join(m.Runner.Dir, "go.mod")
	for _, log := range m.Record().Logs() {
		file := buildsWith(log[0], log[1:])
		if file == "" {
			continue
		}
		data, _ := os.ReadFile(file) // the go command has failed on it too
		switch mod, _ := modfile.Parse(file, data, nil); {
		case file == ownFile, filepath.Base(file) == "go.work" && source.Within(filepath.Dir(file), ownFile):
			uses = append(uses, manager.Use{Place: file})
		case err == nil && own.Module != nil && modfile.ModulePath(data) == own.Module.Mod.Path && mod != nil:
			uses = append(uses, manager.Use{Version: requiredVersion(mod, name), Place: file})
		case filepath.Base(file) == "go.work" && m.InProject(file) && !source.Within(m.Root, file):
			uses = append(uses, manager.Use{Place: file})
		}
	}
	return uses, "the tests were not seen to build " + m.Path("go.mod") + " with the go command on PATH"
}

// buildsWith returns the file that gives a go command its versions, or "" if the
// command builds nothing.
func buildsWith(dir string, args []string) string {
	if !slices.ContainsFunc(args, func(arg string) bool {
		return slices.Contains([]string{"test", "run", "build", "install", "vet", "tool"}, arg)
	}) {
		return ""
	}
	option := func(name string) string {
		for i, arg := range args {
			key, value, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
			if key != name || !strings.HasPrefix(arg, "-") {
				continue
			}
			if !joined && i+1 < len(args) {
				value = args[i+1]
			}
			if !filepath.IsAbs(value) {
				value = filepath.Join(dir, value)
			}
			return value
		}
		return ""
	}
	if changed := option("C"); changed != "" {
		dir = changed
	}
	if file := option("modfile"); file != "" {
		return file
	}
	for _, name := range []string{"go.work", "go.mod"} {
		for at := dir; at != filepath.Dir(at); at = filepath.Dir(at) {
			if file, err := filepath.EvalSymlinks(filepath.Join(at, name)); err == nil {
				return file
			}
		}
	}
	return ""
}

func requiredVersion(mod *modfile.File, name string) string {
	for _, r := range mod.Replace {
		if r.New.Path == name {
			return strings.TrimPrefix(r.New.Version, "v")
		}
	}
	for _, r := range mod.Require {
		if r.Mod.Path == name {
			return strings.TrimPrefix(r.Mod.Version, "v")
		}
	}
	return ""
}
