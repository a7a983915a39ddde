package pypi

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/download"
	"salve/internal/lang/python/pypi/settings"
	"salve/internal/lists"
)

// A source is an index, or a find-links page or folder.
type source struct {
	// url has no credentials and no final slash. They are in login.
	url   url.URL
	login *url.Userinfo
	// flat sources list the files of all their packages in one place.
	flat bool
	// named is set when the project asked for this source.
	named bool
}

func parseSource(place string) (source, error) {
	place = strings.TrimSpace(place)
	if !strings.Contains(place, "://") && !strings.HasPrefix(place, "file:") {
		path, err := filepath.Abs(place)
		return source{url: *fileURL(path)}, err
	}
	u, err := url.Parse(place)
	if err != nil || u.Scheme != "file" && (u.Host == "" || u.Scheme != "https" && u.Scheme != "http") {
		return source{}, fmt.Errorf("%s is not an http, https or file URL", download.Redact(place))
	}
	s := source{url: *u, login: u.User, flat: strings.HasSuffix(u.Path, ".html")}
	s.url.User, s.url.Fragment, s.url.Host = nil, "", hostOf(u)
	s.url.Path, s.url.RawPath = strings.TrimRight(u.Path, "/"), strings.TrimRight(u.RawPath, "/")
	return s, nil
}

func parseSources(places []string) ([]source, error) {
	sources := make([]source, len(places))
	for i, place := range places {
		var err error
		if sources[i], err = parseSource(place); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// hostOf returns the host in lower case, without the scheme's usual port.
func hostOf(u *url.URL) string {
	if u.Scheme == "https" {
		return strings.TrimSuffix(strings.ToLower(u.Host), ":443")
	}
	return strings.TrimSuffix(strings.ToLower(u.Host), ":80")
}

func originOf(u *url.URL) string { return u.Scheme + "://" + hostOf(u) }

func fileURL(path string) *url.URL {
	return &url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
}

// localPath returns the path that a file URL names, and "" for any other URL.
func localPath(address string) string {
	if !strings.HasPrefix(address, "file:") {
		return ""
	}
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	if rest := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(rest) != "" {
		return filepath.FromSlash(rest)
	}
	return filepath.FromSlash(u.Path)
}

// stamp changes when the file or folder at a file URL does.
func stamp(address string) string {
	if path := localPath(address); path != "" {
		if info, err := os.Stat(path); err == nil {
			return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	return ""
}

// String is fit for a message.
func (s source) String() string { return download.Redact(s.url.String()) }

// place is the same for two spellings of one source.
func (s source) place() [2]string { return [2]string{originOf(&s.url), s.url.Path} }

func (s source) is(other source) bool { return s.place() == other.place() }

func distinctSources(sources []source) []source {
	return lists.DistinctBy(sources, source.place)
}

// A scope is where to look for a package, in order of priority.
type scope struct {
	sources []source
	// refusal is set when the project names an index that is not allowed.
	refusal error
	// key identifies the scope in the cache.
	key string
}

// scope puts the indexes that a project names before the user's own.
func (c *Client) scope(indexes []string) scope {
	var sc scope
	public, _ := parseSource(settings.DefaultIndex)
	for _, index := range indexes {
		named, err := parseSource(index)
		if err == nil && named.is(public) {
			continue // The user's main index stands for it, and may be its mirror.
		}
		i := slices.IndexFunc(c.permitted, named.is)
		if err != nil || i < 0 {
			sc.refusal = fmt.Errorf("%w, and a public package of the same name may be another; if you trust it, pass --allow-index %s",
				ErrIndexNotAllowed, download.Redact(index))
			continue
		}
		s := c.permitted[i]
		s.named = true
		c.net.logins.add(named)
		sc.sources = append(sc.sources, s)
	}
	sc.sources = distinctSources(append(sc.sources, c.sources...))
	for _, s := range sc.sources {
		address := s.url.String()
		sc.key += address + " " + stamp(address) + "\n"
	}
	return sc
}
