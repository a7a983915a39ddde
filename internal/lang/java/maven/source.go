package maven

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/git-pkgs/purl"

	"salve/internal/download"
	"salve/internal/lists"
)

// Central returns the repository that Maven uses when nothing names another.
func Central() Repository {
	return Repository{ID: "central", URL: purl.DefaultRegistry("maven"), NoSnapshots: true}
}

// A source is a repository that may be contacted.
type source struct {
	// address has no credentials and no final slash.
	address                 url.URL
	login                   login
	noReleases, noSnapshots bool
}

func parseSource(address string) (source, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "file" && (u.Host == "" || u.Scheme != "https" && u.Scheme != "http") {
		return source{}, fmt.Errorf("the repository %s is not an http, https or file URL; correct it in settings.xml", download.Redact(address))
	}
	s := source{address: url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: strings.TrimRight(u.Path, "/"), RawPath: strings.TrimRight(u.RawPath, "/")}}
	if u.User != nil {
		request := http.Request{Header: http.Header{}}
		password, _ := u.User.Password()
		request.SetBasicAuth(u.User.Username(), password)
		s.login.header = request.Header
	}
	return s, nil
}

func (s source) String() string { return s.address.String() }

func (s source) serves(a Artifact) bool {
	if a.Version = baseVersion(a.Version); a.isSnapshot() {
		return !s.noSnapshots
	}
	return !s.noReleases
}

// A scope is where to look, in order of priority.
type scope struct {
	client  *Client
	sources []source
	// refused are the addresses of the named repositories that are not allowed.
	refused []string
	// folders are the repositories inside the project.
	folders []string
	// key is the same for scopes with the same sources.
	key string
}

// userScope returns the repositories of the user's settings, and then the central one.
func (c *Client) userScope() (scope, error) {
	in, seen := scope{client: c}, map[string]bool{}
	for _, r := range append(slices.Clip(c.settings.repositories), Central()) {
		if seen[r.ID] {
			continue
		}
		seen[r.ID] = true
		m, mirrored := c.settings.mirrorOf(r)
		if m.blocked {
			continue
		} else if mirrored {
			r.ID, r.URL = m.id, m.address
		}
		s, err := c.userSource(r.ID, r.URL)
		if err != nil {
			return in, err
		}
		in = in.add(len(in.sources), s, r)
	}
	return in, nil
}

// userSource is only for an id and an address that the user's settings put together.
func (c *Client) userSource(id, address string) (source, error) {
	s, err := parseSource(address)
	if known, ok := c.settings.servers[id]; ok {
		s.login = known
	}
	return s, err
}

func (in scope) add(at int, s source, r Repository) scope {
	s.noReleases, s.noSnapshots = r.NoReleases, r.NoSnapshots
	in.sources = slices.Clone(in.sources)
	if i := slices.IndexFunc(in.sources, func(other source) bool { return other.address == s.address }); i >= 0 {
		in.sources[i].noReleases, in.sources[i].noSnapshots = in.sources[i].noReleases && s.noReleases, in.sources[i].noSnapshots && s.noSnapshots
	} else {
		in.sources = slices.Insert(in.sources, at, s)
	}
	in.key = ""
	for _, s := range in.sources {
		in.key += fmt.Sprintln("", s, s.noReleases, s.noSnapshots)
	}
	return in
}

// with adds the named repositories that the user mirrors or allows, before the last source,
// which is the central one. Whoever names a repository chooses its id, so the id gives it no credentials.
func (in scope) with(named []Repository) scope {
	for _, r := range named {
		if r.folder != "" {
			in.folders = lists.AppendNew(slices.Clip(in.folders), r.folder)
		} else if s, ok := in.permitted(r); ok {
			in = in.add(max(len(in.sources)-1, 0), s, r)
		} else if address := download.Redact(r.URL); !isCentral(r) && !slices.Contains(in.refused, address) {
			in.refused = append(slices.Clip(in.refused), address)
		}
	}
	return in
}

func isCentral(r Repository) bool { return strings.TrimRight(r.URL, "/") == Central().URL }

func (in scope) permitted(r Repository) (source, bool) {
	if isCentral(r) {
		return source{}, false // the user's settings say what stands for it
	}
	if m, mirrored := in.client.settings.mirrorOf(r); mirrored {
		s, err := in.client.userSource(m.id, m.address)
		return s, err == nil && !m.blocked
	}
	wanted, err := parseSource(r.URL)
	if err != nil {
		return source{}, false
	}
	if slices.ContainsFunc(in.sources, func(s source) bool { return s.address == wanted.address }) {
		return wanted, true
	}
	for _, address := range in.client.config.AllowIndexes {
		if s, err := parseSource(address); err == nil && s.address == wanted.address {
			return s, true
		}
	}
	return source{}, false
}

// explain adds the next step to the error for what no source has.
func (in scope) explain(err error) error {
	switch {
	case !errors.Is(err, download.ErrNotFound):
		return err
	case len(in.refused) > 0:
		return fmt.Errorf("%w; the build also names %s: if you trust it, pass --allow-index %s", err, strings.Join(in.refused, " and "), in.refused[0])
	}
	return fmt.Errorf("%w; check its coordinates, add its repository to settings.xml, or run `mvn install` where it is built", err)
}
