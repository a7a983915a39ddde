// Package settings fills a command's flags from variables and salve.toml files,
// and knows where salve keeps its settings, state and caches.
//
// Every flag is also a setting. The first of these to give it a value wins: the
// command line, a SALVE_* variable, the user's salve.toml, the project's.
package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"salve/internal/lists"
	"salve/internal/status"
)

// projectSettings are all that a project's salve.toml may set. The project is
// untrusted, so a new flag is the user's alone until it is listed here, or given to [AllowInProject].
var projectSettings = []string{
	"allow-incomplete", "exclude", "fail-on", "format", "limit", "min-severity", "no-reach", "no-resolve",
	"offline", "requirements", "show-dismissed", "verbose", "vex",
}

// pathSettings name files. In a salve.toml they are relative to its folder.
var pathSettings = []string{"advisories", "baseline", "epss", "from", "inventory", "kev", "notes", "output", "policy", "repos", "requirements", "store", "vex"}

// ApplyUser fills the flags that the command line left alone.
func ApplyUser(cmd *cobra.Command) error {
	if err := applyVariables(cmd.Flags()); err != nil {
		return err
	}
	path := UserFile()
	if path == "" {
		return nil
	}
	entries, err := Read(path)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.IsDecision() || e.isFacts() {
			continue
		}
		if !isSetting(cmd.Root(), e.name) {
			return status.WithHint(fmt.Errorf("%s: unknown setting %q", e.Place, e.Key), "settings are named like the flags in `salve triage --help`")
		}
		if _, err := e.apply(cmd.Flags()); err != nil {
			return err
		}
	}
	return nil
}

// ApplyUserFlag is [ApplyUser] for one flag that takes a text.
func ApplyUserFlag(cmd *cobra.Command, name string) error {
	flag := cmd.Flag(name)
	if text := os.Getenv(VariableName(name)); text != "" && !flag.Changed {
		return setFlag(flag, []string{text})
	}
	path := UserFile()
	if flag.Changed || path == "" {
		return nil
	}
	entries, err := Read(path)
	for _, e := range entries {
		if e.name == name && err == nil {
			_, err = e.apply(cmd.Flags())
		}
	}
	return err
}

func applyVariables(flags *pflag.FlagSet) error {
	var failure error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := VariableName(flag.Name)
		text := os.Getenv(name)
		if failure != nil || text == "" || flag.Changed || flag.Name == "help" {
			return
		}
		values := []string{text}
		if isList(flag) {
			values = strings.Split(text, ",")
		}
		if err := setFlag(flag, values); err != nil {
			failure = fmt.Errorf("%s: %w", name, err)
		}
	})
	return failure
}

// VariableName returns the environment variable of a flag.
func VariableName(flag string) string {
	return "SALVE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// ApplyProject fills what is still unset from the project's salve.toml.
// It returns the settings that it took, and a warning for each that it refused.
func ApplyProject(cmd *cobra.Command, dir string) (taken, warnings []string, err error) {
	path := filepath.Join(dir, FileName)
	if LeavesProject(dir, FileName) {
		return nil, []string{path + " is ignored: it links out of the project"}, nil
	}
	if SameFile(path, UserFile()) {
		return nil, nil, nil
	}
	return applyUntrusted(cmd, path, dir, nil)
}

// applyUntrusted takes from a file what a project may set, with paths relative to
// the project's dir. The settings in exempt are always taken, relative to the file.
func applyUntrusted(cmd *cobra.Command, path, dir string, exempt []string) (taken, warnings []string, err error) {
	entries, err := Read(path)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range entries {
		if e.IsDecision() || e.isFacts() {
			continue
		}
		if !slices.Contains(exempt, e.name) {
			if why := refusal(cmd, dir, e); why != "" {
				warnings = append(warnings, fmt.Sprintf("%s: %q is ignored: %s", e.Place, e.Key, why))
				continue
			}
			e.dir = dir
		}
		applied, err := e.apply(cmd.Flags())
		if err != nil {
			return nil, nil, err
		}
		if applied {
			taken = append(taken, e.name+" = "+strings.Join(e.Values, ", "))
		}
	}
	return taken, warnings, nil
}

// refusal says why a project may not have a setting, or returns "".
func refusal(cmd *cobra.Command, dir string, e Entry) string {
	allowed := lists.Set(marked(cmd.Root(), projectMark), projectSettings)
	switch {
	case !isSetting(cmd.Root(), e.name):
		return "a project can set only " + strings.Join(allowed, ", ")
	case !slices.Contains(allowed, e.name):
		return fmt.Sprintf("a project cannot set it; use --%s, %s or your own %s", e.name, VariableName(e.name), FileName)
	case slices.Contains(append(marked(cmd.Root(), pathMark), pathSettings...), e.name) && slices.ContainsFunc(e.Values, func(path string) bool { return LeavesProject(dir, path) }):
		return fmt.Sprintf("a project cannot name a path outside itself; use --%s", e.name)
	default:
		return ""
	}
}

// LeavesProject reports whether a path, or a link on it, leads out of dir.
func LeavesProject(dir, path string) bool {
	if !filepath.IsLocal(path) || strings.HasPrefix(path, "~") || strings.Contains(path, "://") {
		return true
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return true
	}
	defer root.Close()
	_, err = root.Stat(filepath.Clean(path))
	return err != nil && !errors.Is(err, fs.ErrNotExist)
}

// SameFile reports whether both paths exist, and name one file.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// isSetting reports whether cmd, or a command under it, has a flag of the name.
func isSetting(cmd *cobra.Command, name string) bool {
	return name != "help" && name != "version" && cmd.Flag(name) != nil ||
		slices.ContainsFunc(cmd.Commands(), func(sub *cobra.Command) bool { return isSetting(sub, name) })
}

func isList(flag *pflag.Flag) bool {
	_, ok := flag.Value.(pflag.SliceValue)
	return ok
}

func setFlag(flag *pflag.Flag, values []string) error {
	if len(values) != 1 && !isList(flag) {
		return errors.New("give one value, not a list")
	}
	for _, value := range values {
		if err := flag.Value.Set(strings.TrimSpace(value)); err != nil {
			if flag.Value.Type() == "bool" {
				err = errors.New("use true or false")
			}
			return fmt.Errorf("invalid value %q: %w", value, err)
		}
	}
	flag.Changed = true
	return nil
}

// The annotations that [AllowInProject] gives a flag.
const projectMark, pathMark = "salve_project", "salve_path"

// AllowInProject lets a project's salve.toml set a flag, which may name a path inside it.
func AllowInProject(flag *pflag.Flag, isPath bool) {
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	if flag.Annotations[projectMark] = []string{}; isPath {
		flag.Annotations[pathMark] = []string{}
	}
}

// marked returns the names of the flags with an annotation, of cmd and the commands under it.
func marked(cmd *cobra.Command, mark string) (names []string) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[mark] != nil {
			names = append(names, flag.Name)
		}
	})
	for _, sub := range cmd.Commands() {
		names = append(names, marked(sub, mark)...)
	}
	return names
}
