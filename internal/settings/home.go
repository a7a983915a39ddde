package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"salve/internal/status"
)

// HomeVariable names one folder for settings, state and caches.
const HomeVariable = "SALVE_HOME"

// CacheDir returns the folder for everything that salve can fetch or compute
// again. It need not exist yet.
func CacheDir() (string, error) {
	if home := os.Getenv(HomeVariable); home != "" {
		return filepath.Abs(filepath.Join(home, "cache"))
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", status.WithHint(fmt.Errorf("there is no folder for caches: %w", err), "set %s to one", HomeVariable)
	}
	return filepath.Join(dir, "salve"), nil
}

// HistoryPath returns the file of the run history. It is state, which clearing
// a cache must not lose.
func HistoryPath() (string, error) {
	dir, err := StateDir()
	if err != nil {
		return "", status.WithHint(fmt.Errorf("there is no folder for the run history: %w", err), "set %s to one", HomeVariable)
	}
	return filepath.Abs(filepath.Join(dir, "salve.db"))
}

// StateDir returns the folder for what salve cannot make again.
func StateDir() (string, error) {
	if home := os.Getenv(HomeVariable); home != "" {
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

// UserFile returns where the user's own salve.toml would be, or ""
// when there is no such place.
func UserFile() string {
	if home := os.Getenv(HomeVariable); home != "" {
		return filepath.Join(home, FileName)
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "salve", FileName)
}
