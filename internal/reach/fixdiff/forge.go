package fixdiff

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"salve/internal/download"
)

const (
	diffLimit = 4 << 20
	// A commit only sharpens a result, so it is not worth a long wait.
	diffTimeout = 4 * time.Second
	// downFor is how long later runs leave an unreachable host alone.
	downFor = 6 * time.Hour
)

// ErrNoDiff is wrapped by the error for a commit that its host will not give:
// asking again soon is of no use.
var ErrNoDiff = errors.New("the commit's diff is not available")

// Forges fetches commits from GitHub and GitLab. It is safe for concurrent use.
type Forges struct {
	download *download.Client
	down     Cache[string] // on disk only: why a host could not be reached
	hosts    sync.Map      // of *host, by name
}

type host struct {
	mu      sync.Mutex // held during the first request, so that it fails alone
	checked bool
	down    string
}

// NewForges returns a Forges that remembers unreachable hosts in dir.
func NewForges(client *download.Client, dir string) *Forges {
	return &Forges{download: client, down: Cache[string]{Dir: dir, Format: 1}}
}

var commitURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i)https?://(?:www\.)?(github\.com|gitlab(?:\.[a-z][a-z0-9-]*)+)((?:/[\w.-]+){2,}?)` +
		`(?:/-|/pull/\d+)?/commits?/([0-9a-f]{7,64})(?:\.patch|\.diff)?/?(?:[?#].*)?$`)
})

// DiffURL returns the address of the diff of the commit that a link shows, or ""
// if the link is not to a commit on GitHub or GitLab.
func DiffURL(link string) string {
	match := commitURL().FindStringSubmatch(link)
	if match == nil {
		return ""
	}
	name, route := strings.ToLower(match[1]), "/-/commit/"
	if name == "github.com" {
		route = "/commit/"
	}
	return "https://" + name + match[2] + route + strings.ToLower(match[3]) + ".diff"
}

// Fetch returns the patches at an address given by [DiffURL]. Once a host has
// failed, it is not asked again for some hours.
func (f *Forges) Fetch(ctx context.Context, address string) ([]Patch, error) {
	name, _, _ := strings.Cut(strings.TrimPrefix(address, "https://"), "/")
	entry, _ := f.hosts.LoadOrStore(name, new(host))
	h := entry.(*host)

	h.mu.Lock()
	if !h.checked && h.down == "" {
		if note, found := f.down.load(name); found && !note.expired() {
			h.down = note.Value
		}
	}
	if h.down != "" {
		defer h.mu.Unlock()
		return nil, fmt.Errorf("%s was out of reach: %s", name, h.down)
	}
	first := !h.checked
	if !first {
		h.mu.Unlock()
	}
	patches, err := f.get(ctx, address)
	if !first {
		h.mu.Lock()
	}
	defer h.mu.Unlock()
	switch {
	case err == nil || errors.Is(err, ErrNoDiff):
		h.checked = true
	case ctx.Err() == nil && !errors.Is(err, download.ErrOffline):
		h.down = err.Error()
		f.down.store(name, h.down, downFor)
	}
	return patches, err
}

func (f *Forges) get(ctx context.Context, address string) ([]Patch, error) {
	ctx, cancel := context.WithTimeout(ctx, diffTimeout)
	defer cancel()
	resp, err := f.download.Get(ctx, download.Request{URL: address, Limit: diffLimit})
	if err != nil && !concernsOneCommit(err) {
		return nil, err
	}
	var patches []Patch
	if err == nil {
		patches, err = ParseDiff(string(resp.Body))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoDiff, err)
	case len(patches) == 0: // such as a proxy's sign-in page
		return nil, fmt.Errorf("%w: the answer holds no patch", ErrNoDiff)
	}
	return patches, nil
}

func concernsOneCommit(err error) bool {
	if answer, ok := errors.AsType[*download.StatusError](err); ok {
		switch answer.Code {
		case http.StatusNotAcceptable, http.StatusUnprocessableEntity, http.StatusUnavailableForLegalReasons:
			return true
		}
	}
	return errors.Is(err, download.ErrNotFound) || errors.Is(err, download.ErrTooLarge)
}
