package cli

import (
	"fmt"
	"os"
	"path/filepath"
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
