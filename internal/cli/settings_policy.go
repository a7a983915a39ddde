package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// A policy stands in for the project's salve.toml, which is then not read. It is
// for judging a change whose author must not be able to excuse it.

// verdictFiles are the settings whose files decide verdicts. In a policy they are
// relative to it. Its other paths name the project's files, and are relative to that.
var verdictFiles = []string{"baseline", "notes", "vex"}

// applyPolicy is [applyProjectSettings] for the policy.
func (f *triageFlags) applyPolicy(cmd *cobra.Command) (taken, warnings []string, err error) {
	if _, err := os.Stat(f.policy); err != nil {
		return nil, nil, withHint(fmt.Errorf("cannot read the policy %s: %w", f.policy, cause(err)), "an empty file will do, if there are no settings to keep")
	}
	entries, err := readSettings(f.policy)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range entries {
		switch {
		case e.isDecision():
			continue
		case slices.Contains(verdictFiles, e.name):
		case refusal(cmd, f.dir, e) != "":
			warnings = append(warnings, fmt.Sprintf("%s: %q is ignored: %s", e.place, e.key, refusal(cmd, f.dir, e)))
			continue
		default:
			e.dir = f.dir
		}
		applied, err := e.apply(cmd.Flags())
		if err != nil {
			return nil, nil, err
		}
		if applied {
			taken = append(taken, e.name+" = "+strings.Join(e.values, ", "))
		}
	}
	exposed, err := f.checkTrusted()
	return taken, append(warnings, exposed...), err
}

// checkTrusted looks for inputs that a change to the project could edit. Those
// that excuse findings are refused, unless the policy is no safer itself.
func (f *triageFlags) checkTrusted() (warnings []string, err error) {
	const exposed = "%s is inside the project, where a change could edit it"
	files := slices.Concat(f.vex, f.notes, []string{f.baseline})
	if _, err := os.Stat(userSettingsPath()); err == nil {
		files = append(files, userSettingsPath())
	}
	cache, _ := cacheDir() // without one the run fails later, with the cause
	inputs := []string{f.advisories, f.kev, f.epss, f.pythonEnv, cache}
	if isInside(f.dir, f.policy) {
		inputs = slices.Concat([]string{f.policy}, files, inputs)
	} else if at := slices.IndexFunc(files, func(path string) bool { return isInside(f.dir, path) }); at >= 0 {
		return nil, withHint(fmt.Errorf(exposed, files[at]), "with --policy, keep it outside %s, as the policy is", f.dir)
	}
	for _, path := range inputs {
		if isInside(f.dir, path) {
			warnings = append(warnings, fmt.Sprintf(exposed, path))
		}
	}
	return warnings, nil
}

// isInside reports whether a path exists, and it or a folder or link on the way
// to it is in dir.
func isInside(dir, path string) bool {
	real, err := filepath.EvalSymlinks(path)
	if path == "" || err != nil {
		return false
	}
	for _, spelling := range []string{path, real} {
		at, _ := filepath.Abs(spelling)
		for ; at != filepath.Dir(at); at = filepath.Dir(at) {
			if sameFile(filepath.Dir(at), dir) {
				return true
			}
		}
	}
	return false
}
