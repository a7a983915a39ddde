package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"salve/internal/status"
)

// A policy stands in for the project's salve.toml, which is then not read. It is
// for judging a change whose author must not be able to excuse it.

// verdictFiles are the settings whose files decide verdicts. In a policy they are
// relative to it. Its other paths name the project's files, and are relative to that.
var verdictFiles = []string{"baseline", "notes", "vex"}

// ApplyPolicy is [ApplyProject] for a policy, and the project in dir.
func ApplyPolicy(cmd *cobra.Command, policy, dir string) (taken, warnings []string, err error) {
	if _, err := os.Stat(policy); err != nil {
		return nil, nil, status.WithHint(fmt.Errorf("cannot read the policy %s: %w", policy, status.Cause(err)), "an empty file will do, if there are no settings to keep")
	}
	if taken, warnings, err = applyUntrusted(cmd, policy, dir, verdictFiles); err != nil {
		return nil, nil, err
	}
	exposed, err := checkTrusted(cmd, policy, dir)
	return taken, append(warnings, exposed...), err
}

// checkTrusted looks for inputs that a change to the project could edit. Those
// that excuse findings are refused, unless the policy is no safer itself.
func checkTrusted(cmd *cobra.Command, policy, dir string) (warnings []string, err error) {
	flags := cmd.Flags()
	const exposed = "%s is inside the project, where a change could edit it"
	files := valuesOf(flags, "vex", "notes", "baseline")
	if _, err := os.Stat(UserFile()); err == nil {
		files = append(files, UserFile())
	}
	cache, _ := CacheDir() // without one the run fails later, with the cause
	inputs := append(valuesOf(flags, append([]string{"advisories", "kev", "epss"}, marked(cmd, pathMark)...)...), cache)
	if isInside(dir, policy) {
		inputs = slices.Concat([]string{policy}, files, inputs)
	} else if at := slices.IndexFunc(files, func(path string) bool { return isInside(dir, path) }); at >= 0 {
		return nil, status.WithHint(fmt.Errorf(exposed, files[at]), "with --policy, keep it outside %s, as the policy is", dir)
	}
	for _, path := range inputs {
		if isInside(dir, path) {
			warnings = append(warnings, fmt.Sprintf(exposed, path))
		}
	}
	return warnings, nil
}

// valuesOf returns the values of those of the named flags that the command has.
func valuesOf(flags *pflag.FlagSet, names ...string) (values []string) {
	for _, name := range names {
		switch flag := flags.Lookup(name); {
		case flag == nil:
		case isList(flag):
			values = append(values, flag.Value.(pflag.SliceValue).GetSlice()...)
		default:
			values = append(values, flag.Value.String())
		}
	}
	return values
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
			if SameFile(filepath.Dir(at), dir) {
				return true
			}
		}
	}
	return false
}
