package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

const homeVariable = "SALVE_HOME"

// cacheDir returns the folder for everything that salve can fetch or compute
// again. It need not exist yet.
func cacheDir() (string, error) {
	if home := os.Getenv(homeVariable); home != "" {
		return filepath.Abs(filepath.Join(home, "cache"))
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", withHint(fmt.Errorf("there is no folder for caches: %w", err), "set %s to one", homeVariable)
	}
	return filepath.Join(dir, "salve"), nil
}

// historyPath returns the file of the run history. It is state, which clearing
// a cache must not lose.
func historyPath() (string, error) {
	dir, err := stateDir()
	if err != nil {
		return "", withHint(fmt.Errorf("there is no folder for the run history: %w", err), "set %s to one", homeVariable)
	}
	return filepath.Abs(filepath.Join(dir, "salve.db"))
}

func stateDir() (string, error) {
	if home := os.Getenv(homeVariable); home != "" {
		return filepath.Join(home, "state"), nil
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "salve"), nil
	}
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		dir, err := os.UserConfigDir()
		return filepath.Join(dir, "salve", "state"), err
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "salve"), err
}

// userSettingsPath returns where the user's own salve.toml would be, or ""
// when there is no such place.
func userSettingsPath() string {
	if home := os.Getenv(homeVariable); home != "" {
		return filepath.Join(home, settingsName)
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "salve", settingsName)
}
