package managers

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"salve/internal/skill/deps/command"
	"salve/internal/skill/deps/manager"
)

// lock has uv or Poetry rewrite its lockfile, with the pins and no other change.
func (m *Manager) lock(ctx context.Context, pins []string) error {
	if m.Has(uvLock) {
		if err := m.lockWithUV(ctx, pins); err != nil {
			return manager.Explain(err)
		}
	}
	if m.Has(poetryLock) {
		return manager.Explain(m.lockWithPoetry(ctx, pins))
	}
	return nil
}

var namesIndex = regexp.MustCompile(`(?m)^\s*(\[\[(tool\.uv\.)?index\]\]|(extra-)?index(-url)?\s*=|find-links\s*=)`)

func (m *Manager) lockWithUV(ctx context.Context, pins []string) error {
	for _, name := range []string{pyproject, "uv.toml"} {
		if data, _ := m.Read(m.Path(name)); namesIndex.Match(data) {
			if err := m.Consent.Ask("contacts a package index that " + m.Path(name) + " names"); err != nil {
				return err
			}
		}
	}
	args := []string{"lock", "--python", m.program}
	for _, pin := range pins {
		args = append(args, "--upgrade-package", pin)
	}
	if !m.Consent.Given() {
		_, err := m.tool().Run(ctx, "uv", append(args, "--no-build")...)
		if said := command.LastLines(err, manager.OutputLines); !strings.Contains(strings.ToLower(said), "build") {
			return err
		}
		if err := m.Consent.Ask("has uv build packages, which runs their code"); err != nil {
			return err
		}
	}
	_, err := m.tool().Run(ctx, "uv", args...)
	return err
}

// lockWithPoetry locks twice. Poetry cannot be told a version but by the project's
// file, and keeps a locked version once the file no longer asks for it.
func (m *Manager) lockWithPoetry(ctx context.Context, pins []string) error {
	if _, err := m.Runner.Find("poetry"); err != nil {
		return err
	}
	if err := m.Consent.Ask("runs Poetry, which may build packages and load the project's plugins"); err != nil {
		return err
	}
	if err := m.createOnce(ctx); err != nil {
		return err
	}
	args := []string{"lock", "--no-interaction"}
	if about, _ := m.tool().Run(ctx, "poetry", "--version"); strings.Contains(about, "version 1.") {
		args = append(args, "--no-update")
	}
	if len(pins) > 0 {
		kept, err := m.Read(m.Path(pyproject))
		if err != nil {
			return err
		}
		pinned := string(kept) + "\n[tool.poetry.group.salve-pins.dependencies]\n"
		for _, pin := range pins {
			name, version, _ := strings.Cut(pin, "==")
			pinned += fmt.Sprintf("%q = %q\n", name, version)
		}
		if err = m.Write(m.Path(pyproject), []byte(pinned)); err == nil {
			_, err = m.tool().Run(ctx, "poetry", args...)
		}
		if err := errors.Join(err, m.Write(m.Path(pyproject), kept)); err != nil {
			return err
		}
	}
	_, err := m.tool().Run(ctx, "poetry", args...)
	return err
}

var (
	compileCommand = regexp.MustCompile(`(?m)^#\s+((?:pip-compile|uv pip compile)\b.*)$`)
	// plainArgument matches what cannot name a program, an index or a place outside.
	plainArgument = regexp.MustCompile(`^(--(generate-hashes|allow-unsafe|(no-)?strip-extras|no-emit-[a-z-]+|universal|all-extras|no-annotate)|` +
		`(-o|-c|--(output-file|constraint|extra|group|resolver|python-version|python-platform|annotation-style))(=\w[\w./-]*)?|\w[\w./-]*)$`)
)

// recompile runs the command in a compiled file's header, if its program is
// installed and its arguments are plain. It keeps the pins that the file has.
func (m *Manager) recompile(ctx context.Context, d *document) (done bool, err error) {
	match := compileCommand.FindStringSubmatch(d.Text)
	if match == nil {
		return false, nil
	}
	words := strings.Fields(match[1])
	_, missing := m.Runner.Find(words[0])
	odd := slices.ContainsFunc(words, func(w string) bool { return !plainArgument.MatchString(w) || strings.Contains(w, "..") })
	// Told of no output file, uv prints a new resolution and changes nothing.
	if missing != nil || odd || words[0] == "uv" && !strings.Contains(match[1], path.Base(d.path)) {
		return false, nil
	}
	if err := m.Consent.Ask("runs " + words[0] + " on " + d.path + ", which may build packages"); err != nil {
		return false, err
	}
	if err := m.createOnce(ctx); err != nil {
		return false, manager.Explain(err)
	}
	before, err := m.Read(d.path)
	if err != nil {
		return false, err
	}
	// The header does not say in which folder it was run.
	runner := m.tool()
	for _, dir := range slices.Compact([]string{m.Dir, path.Dir(d.path)}) {
		runner.Dir = filepath.Join(m.Root, dir)
		if _, err := runner.Run(ctx, words[0], words[1:]...); err == nil {
			after, err := m.Read(d.path)
			return !slices.Equal(before, after), err
		}
	}
	return false, ctx.Err()
}
