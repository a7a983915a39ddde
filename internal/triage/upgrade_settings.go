package triage

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/advisory"
	"salve/internal/lang"
	"salve/internal/lists"
	"salve/internal/secret"
	"salve/internal/skill/deps"
	"salve/internal/source"
)

// FixSettings are what a fix is resumed with. In their JSON the languages' own settings
// stand beside the others, with underscores in their names.
type FixSettings struct {
	deps.Options
	Inputs
}

// Absolute returns the settings with paths that hold from any working directory.
func (s FixSettings) Absolute(languages lang.Set) FixSettings {
	s.Advisories, s.KEV, s.EPSS = absolutePath(s.Advisories), absolutePath(s.KEV), absolutePath(s.EPSS)
	s.Requirements, s.Notes, s.VEX = lists.Map(s.Requirements, absolutePath), lists.Map(s.Notes, absolutePath), lists.Map(s.VEX, absolutePath)
	s.Settings = maps.Clone(s.Settings)
	for _, setting := range languages.Settings(lang.Folder, lang.Program) {
		if value := s.Settings[setting.Name]; value != "" && (setting.Kind == lang.Folder || strings.ContainsRune(value, filepath.Separator)) {
			s.Settings[setting.Name] = absolutePath(value)
		}
	}
	return s
}

// WithoutSecrets returns the settings as they may be stored.
func (s FixSettings) WithoutSecrets(secrets *secret.Masker) FixSettings {
	strip := func(address string) string {
		if u, err := url.Parse(address); err == nil && u.User != nil {
			u.User = nil
			return u.String()
		}
		return address
	}
	s.Advisories, s.KEV, s.EPSS, s.AllowIndexes = strip(s.Advisories), strip(s.KEV), strip(s.EPSS), lists.Map(s.AllowIndexes, strip)
	s.Test, s.Setup = secrets.Output(s.Test), secrets.Output(s.Setup)
	return s
}

// sharedSettings is [FixSettings] without its JSON method.
type sharedSettings FixSettings

// MarshalJSON implements [json.Marshaler].
func (s FixSettings) MarshalJSON() ([]byte, error) {
	text, err := json.Marshal(sharedSettings(s))
	for _, name := range slices.Sorted(maps.Keys(s.Settings)) {
		if value, _ := json.Marshal(s.Settings[name]); err == nil && s.Settings[name] != "" {
			text = fmt.Appendf(text[:len(text)-1], ",%q:%s}", storedName(name), value)
		}
	}
	return text, err
}

// ParseFixSettings reads the settings that were stored with a run.
func ParseFixSettings(stored []byte, languages lang.Set) (s FixSettings, _ error) {
	var fields map[string]any
	for _, into := range []any{&s, &fields} {
		if err := json.Unmarshal(stored, into); err != nil {
			return s, fmt.Errorf("the run's settings cannot be read: %w", err)
		}
	}
	s.Settings = map[string]string{}
	for _, name := range languages.SettingNames(lang.Folder, lang.Program) {
		s.Settings[name], _ = fields[storedName(name)].(string)
	}
	return s, nil
}

func storedName(setting string) string { return strings.ReplaceAll(setting, "-", "_") }

// absolutePath leaves alone what is no path that exists, such as a URL.
func absolutePath(name string) string {
	if _, err := os.Stat(name); err != nil || name == advisory.Default || name == advisory.None {
		return name
	}
	dir, err := source.RealPath(filepath.Dir(name))
	if err != nil {
		return name
	}
	return filepath.Join(dir, filepath.Base(name))
}
