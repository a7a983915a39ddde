package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

type uvOptions struct {
	IndexURL      string   `toml:"index-url"`
	ExtraIndexURL []string `toml:"extra-index-url"`
	FindLinks     []string `toml:"find-links"`
	NoIndex       bool     `toml:"no-index"`
	Index         []struct {
		Name, URL, Format string
		Default, Explicit bool
	}
	Pip *uvOptions
}

// uvFiles returns uv's files, strongest first.
func uvFiles() []string {
	switch named := os.Getenv("UV_CONFIG_FILE"); {
	case named != "":
		return []string{named}
	case isTrue(os.Getenv("UV_NO_CONFIG")):
		return nil
	case runtime.GOOS == "windows":
		return []string{under(os.Getenv("APPDATA"), "uv", "uv.toml"), under(os.Getenv("ProgramData"), "uv", "uv.toml")}
	}
	paths := []string{userConfig("uv", "uv.toml")}
	for _, path := range append(systemConfigs("uv", "uv.toml"), "/etc/uv/uv.toml") {
		if _, err := os.Stat(path); err == nil {
			return append(paths, path)
		}
	}
	return paths
}

func loadUVFiles() (layer, error) {
	var l layer
	for _, path := range uvFiles() {
		text, err := readOptional(path)
		if err != nil {
			return layer{}, err
		}
		var options uvOptions
		if err := toml.Unmarshal(text, &options); err != nil {
			if at, ok := errors.AsType[*toml.DecodeError](err); ok {
				line, _ := at.Position()
				err = fmt.Errorf("line %d: %w", line, err)
			}
			return layer{}, fmt.Errorf("%s: %w", path, err)
		}
		if options.Pip != nil {
			l.add(*options.Pip, filepath.Dir(path))
		}
		l.add(options, filepath.Dir(path))
	}
	return l, nil
}

// add merges weaker options, whose paths are relative to dir.
func (l *layer) add(options uvOptions, dir string) {
	locate := func(place string) string {
		if place == "" || strings.Contains(place, "://") || filepath.IsAbs(place) || place[0] == '~' {
			return place
		}
		return filepath.Join(dir, place)
	}
	for _, index := range options.Index {
		switch place := withLogin(index.Name, locate(index.URL)); {
		case place == "":
		case index.Explicit:
			l.explicit = append(l.explicit, place)
		case index.Format == "flat":
			l.findLinks = append(l.findLinks, place)
		case index.Default:
			l.index = cmp.Or(l.index, place)
		default:
			l.extras = append(l.extras, place)
		}
	}
	for _, place := range options.ExtraIndexURL {
		l.extras = append(l.extras, locate(place))
	}
	for _, place := range options.FindLinks {
		l.findLinks = append(l.findLinks, locate(place))
	}
	l.index = cmp.Or(l.index, locate(options.IndexURL))
	l.noIndex = l.noIndex || options.NoIndex
}

func uvVariables() layer {
	l := layer{
		index:     namedIndex(cmp.Or(os.Getenv("UV_DEFAULT_INDEX"), os.Getenv("UV_INDEX_URL"))),
		findLinks: strings.Fields(strings.ReplaceAll(os.Getenv("UV_FIND_LINKS"), ",", " ")),
	}
	for _, index := range slices.Concat(strings.Fields(os.Getenv("UV_INDEX")), strings.Fields(os.Getenv("UV_EXTRA_INDEX_URL"))) {
		l.extras = append(l.extras, namedIndex(index))
	}
	return l
}

// namedIndex reads "URL" or "name=URL".
func namedIndex(value string) string {
	if name, place, ok := strings.Cut(value, "="); ok && !strings.ContainsAny(name, ":/") {
		return withLogin(name, place)
	}
	return value
}

// withLogin adds the credentials in UV_INDEX_<NAME>_USERNAME and _PASSWORD.
func withLogin(name, place string) string {
	prefix := "UV_INDEX_" + strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
	user, password := os.Getenv(prefix+"_USERNAME"), os.Getenv(prefix+"_PASSWORD")
	parsed, err := url.Parse(place)
	if err != nil || parsed.Host == "" || user+password == "" {
		return place
	}
	parsed.User = url.UserPassword(user, password)
	return parsed.String()
}
