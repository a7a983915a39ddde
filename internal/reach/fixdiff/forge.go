package fixdiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"salve/internal/download"
	"salve/internal/status"
	"salve/internal/vuln"
)

const (
	diffLimit = 4 << 20
	// A commit only sharpens a result, so a silent host is not worth a long wait.
	diffPatience = 4 * time.Second
	// diffTimeout leaves room for the waits that a host asks for.
	diffTimeout = 3 * time.Minute
)

// ErrNoDiff is wrapped by the error for a commit that its host will not give:
// asking again soon is of no use.
var ErrNoDiff = errors.New("the commit's diff is not available")

// Forges fetches commits from GitHub and GitLab. It is safe for concurrent use.
type Forges struct {
	download *download.Client
	hosts    sync.Map // of *host, by name
}

type host struct {
	mu sync.Mutex // held during the first request, so that it fails alone
	// answered is set once the host has spoken of a commit.
	answered bool
	// down is the failure after which it is asked no more.
	down error
}

// NewForges returns a Forges for one run. No failure outlives it.
func NewForges(client *download.Client) *Forges { return &Forges{download: client} }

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
// failed, that is shown, and the host is not asked again.
func (f *Forges) Fetch(ctx context.Context, address string) ([]Patch, error) {
	name, _, _ := strings.Cut(strings.TrimPrefix(address, "https://"), "/")
	entry, _ := f.hosts.LoadOrStore(name, new(host))
	h := entry.(*host)

	h.mu.Lock()
	if h.down != nil {
		defer h.mu.Unlock()
		return nil, h.down
	}
	first := !h.answered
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
		h.answered = true
	case h.down == nil && ctx.Err() == nil && !errors.Is(err, download.ErrOffline):
		h.down = err
		f.show(ctx, name, h)
	}
	return patches, err
}

// show warns of a host's failure. It is a fault if the host limits the rate or has
// answered before. One that never answers is blocked by the network, which lasts.
func (f *Forges) show(ctx context.Context, name string, h *host) {
	why := fmt.Sprintf("fix commits could not be fetched from %s, so only whole releases were compared: %v", name, h.down)
	answer, refused := errors.AsType[*download.StatusError](h.down)
	limited := refused && answer.RateLimited()
	if limited && tokenFor(name) == "" {
		why += "; set " + tokenVariable(name) + " for a higher limit"
	}
	cmp.Or(f.download.Status, status.Discard).Warn(why)
	if limited || h.answered {
		status.ReportFault(ctx, vuln.FaultFix, why)
	}
}

// get asks with the user's token if there is one, and else or if that fails, without.
func (f *Forges) get(ctx context.Context, address string) ([]Patch, error) {
	api, ok := apiRoute(address)
	if !ok {
		return f.ask(ctx, publicRoute(address))
	}
	patches, err := f.ask(ctx, api)
	if answer, refused := errors.AsType[*download.StatusError](err); refused && answer.RateLimited() || err == nil {
		return patches, err
	}
	return f.ask(ctx, publicRoute(address))
}

func (f *Forges) ask(ctx context.Context, r route) ([]Patch, error) {
	ctx, cancel := context.WithTimeout(ctx, diffTimeout)
	defer cancel()
	r.request.Limit, r.request.Patience = diffLimit, diffPatience
	resp, err := f.download.Get(ctx, r.request)
	switch {
	case concernsOneCommit(err):
		return nil, fmt.Errorf("%w: %w", ErrNoDiff, err)
	case err != nil:
		return nil, err
	case strings.HasPrefix(http.DetectContentType(resp.Body), "text/html"):
		return nil, errors.New("the answer is a web page, such as a proxy's sign-in page")
	}
	diff, err := r.unified(resp.Body)
	if err != nil {
		return nil, err
	}
	patches, err := ParseDiff(diff)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoDiff, err)
	case len(patches) == 0:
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
