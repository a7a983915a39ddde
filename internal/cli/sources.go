package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"salve/internal/flagvalue"
	"salve/internal/lang"
	"salve/internal/secret"
	"salve/internal/settings"
	"salve/internal/status"
	"salve/internal/triage"
)

func addSourceFlags(cmd *cobra.Command, s *triage.Sources) {
	flags := cmd.Flags()
	flags.StringVar(&s.Advisories, "advisories", "", "advisories from `URL|DIR` (default: OSV's bucket)")
	flags.StringVar(&s.KEV, "kev", "", "CISA KEV from `URL|FILE`, or default, or none")
	flags.StringVar(&s.EPSS, "epss", "", "EPSS scores from `URL|FILE`, or default, or none")
	flags.BoolVar(&s.Offline, "offline", false, "download nothing; use what is cached")
	// This fails only for a flag that is missing.
	_ = cmd.MarkFlagDirname("advisories")
}

// addLanguageFlags defines the languages' own settings of one kind.
func addLanguageFlags(cmd *cobra.Command, languages lang.Set, kind lang.Kind) {
	for _, s := range languages.Settings(kind) {
		if kind == lang.Choice {
			flagvalue.AddChoice(cmd, new(string), s.Name, s.Choices, s.Usage)
		} else {
			cmd.Flags().String(s.Name, "", s.Usage)
		}
		if kind != lang.Program {
			settings.AllowInProject(cmd.Flag(s.Name), kind == lang.Folder)
		}
	}
}

// languageSettings returns the values of the flags that [addLanguageFlags] gave a command.
func languageSettings(cmd *cobra.Command) map[string]string {
	values := map[string]string{}
	for _, name := range languagesOf(cmd.Context()).SettingNames(lang.Choice, lang.Folder, lang.Program) {
		if flag := cmd.Flag(name); flag != nil {
			values[name] = flag.Value.String()
		}
	}
	return values
}

type languagesKey struct{}

// languagesOf returns those that were given to [Main].
func languagesOf(ctx context.Context) lang.Set {
	languages, _ := ctx.Value(languagesKey{}).(lang.Set)
	return languages
}

func installation(languages lang.Set, sink status.Sink) (triage.Installation, error) {
	state, err := settings.StateDir()
	if err != nil {
		state = "" // only the run history needs one, and says so
	}
	cache, err := settings.CacheDir()
	return triage.Installation{Languages: languages, CacheDir: cache, StateDir: state, Secrets: secrets(), Status: sink}, err
}

// secrets knows those in the environment, salve's own keys among them.
func secrets() *secret.Masker { return secret.New(os.Environ()) }
