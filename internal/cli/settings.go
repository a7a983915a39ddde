package cli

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
)

// Every flag is also a setting. The first of these to give it a value wins:
// the command line, a SALVE_* variable, the user's salve.toml, the project's.

// projectSettings are all that a project's salve.toml may set. The project is
// untrusted, so a new flag is the user's alone until it is listed here.
var projectSettings = []string{
	"allow-incomplete", "exclude", "fail-on", "format", "limit", "min-severity", "no-reach", "no-resolve",
	"offline", "python-env", "requirements", "resolution", "show-dismissed", "verbose", "vex",
}

// pathSettings name files. In a salve.toml they are relative to its folder.
var pathSettings = []string{"advisories", "baseline", "epss", "from", "inventory", "kev", "notes", "output", "policy", "python-env", "repos", "requirements", "store", "vex"}

// applyUserSettings fills the flags that the command line left alone.
func applyUserSettings(cmd *cobra.Command) error {
	if err := applyVariables(cmd.Flags()); err != nil {
		return err
	}
	path := userSettingsPath()
	if path == "" {
		return nil
	}
	entries, err := readSettings(path)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.isDecision() {
			continue
		}
		if !isSetting(cmd.Root(), e.name) {
			return withHint(fmt.Errorf("%s: unknown setting %q", e.place, e.key), "settings are named like the flags in `salve triage --help`")
		}
		if _, err := e.apply(cmd.Flags()); err != nil {
			return err
		}
	}
	return nil
}

func applyVariables(flags *pflag.FlagSet) error {
	var failure error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := variableName(flag.Name)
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

func variableName(flag string) string {
	return "SALVE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// applyProjectSettings fills what is still unset from the project's salve.toml.
// It returns the settings that it took, and a warning for each that it refused.
func applyProjectSettings(cmd *cobra.Command, dir string) (taken, warnings []string, err error) {
	path := filepath.Join(dir, settingsName)
	if leavesProject(dir, settingsName) {
		return nil, []string{path + " is ignored: it links out of the project"}, nil
	}
	if sameFile(path, userSettingsPath()) {
		return nil, nil, nil
	}
	entries, err := readSettings(path)
	if err != nil {
		return nil, nil, err
	}
	for _, e := range entries {
		if e.isDecision() {
			continue
		}
		if why := refusal(cmd, dir, e); why != "" {
			warnings = append(warnings, fmt.Sprintf("%s: %q is ignored: %s", e.place, e.key, why))
			continue
		}
		applied, err := e.apply(cmd.Flags())
		if err != nil {
			return nil, nil, err
		}
		if applied {
			taken = append(taken, e.name+" = "+strings.Join(e.values, ", "))
		}
	}
	return taken, warnings, nil
}

// refusal says why a project may not have a setting, or returns "".
func refusal(cmd *cobra.Command, dir string, e entry) string {
	switch {
	case !isSetting(cmd.Root(), e.name):
		return "a project can set only " + strings.Join(projectSettings, ", ")
	case !slices.Contains(projectSettings, e.name):
		return fmt.Sprintf("a project cannot set it; use --%s, %s or your own %s", e.name, variableName(e.name), settingsName)
	case slices.Contains(pathSettings, e.name) && slices.ContainsFunc(e.values, func(path string) bool { return leavesProject(dir, path) }):
		return fmt.Sprintf("a project cannot name a path outside itself; use --%s", e.name)
	default:
		return ""
	}
}

// leavesProject reports whether a path, or a link on it, leads out of dir.
func leavesProject(dir, path string) bool {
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

func sameFile(a, b string) bool {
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
