package settings

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"

	"salve/internal/lang/python/ini"
)

// pipFiles returns pip's files, weakest first. A venv's own pip.conf is left
// out, since the venv may be the project's.
func pipFiles() []string {
	named := os.Getenv("PIP_CONFIG_FILE")
	if named == os.DevNull {
		return nil
	}
	system := append(systemConfigs("pip", "pip.conf"), "/etc/pip.conf")
	user := []string{under(home(), ".pip", "pip.conf"), userConfig("pip", "pip.conf")}
	switch runtime.GOOS {
	case "darwin":
		system = append(system, "/Library/Application Support/pip/pip.conf")
		user = append(user, under(home(), "Library", "Application Support", "pip", "pip.conf"))
	case "windows":
		system = []string{under(os.Getenv("ProgramData"), "pip", "pip.ini")}
		user = []string{under(home(), "pip", "pip.ini"), under(os.Getenv("APPDATA"), "pip", "pip.ini")}
	}
	if _, err := os.Stat(named); err == nil {
		user = []string{named}
	}
	return append(system, user...)
}

// loadPip returns the options of `pip install`, by their long names.
func loadPip() (map[string]string, error) {
	global, install := map[string]string{}, map[string]string{}
	for _, path := range pipFiles() {
		text, err := readOptional(path)
		if err != nil {
			return nil, err
		}
		file, err := ini.Parse(string(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for key, value := range file["global"] {
			setOption(global, key, value)
		}
		for key, value := range file["install"] {
			setOption(install, key, value)
		}
	}
	maps.Copy(global, install)
	for _, variable := range os.Environ() {
		if rest, ok := strings.CutPrefix(variable, "PIP_"); ok {
			key, value, _ := strings.Cut(rest, "=")
			setOption(global, key, value)
		}
	}
	return global, nil
}

func setOption(options map[string]string, key, value string) {
	if value != "" {
		options[strings.TrimPrefix(strings.ReplaceAll(strings.ToLower(key), "_", "-"), "--")] = value
	}
}
