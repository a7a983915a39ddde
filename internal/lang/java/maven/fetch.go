package maven

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"salve/internal/download"
	"salve/internal/inventory/lockfile"
)

const (
	// cacheFolder changes when what is cached does.
	cacheFolder         = "maven-1"
	maxParallelRequests = 16
	maxArtifactBytes    = 2 << 30
	// changingFor is how long a list of versions or a snapshot is taken to be current.
	changingFor = time.Hour
)

var sha1Digest = regexp.MustCompile(`\b[0-9a-fA-F]{40}\b`)

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// file looks in the local repository, then in the cache, and only then asks the sources.
func (c *Client) file(ctx context.Context, a Artifact, in scope) (string, error) {
	if err := a.check(); err != nil {
		return "", err
	}
	if local := filepath.Join(c.settings.localRepository, filepath.FromSlash(a.path(a.Version))); isFile(local) {
		return local, nil
	}
	for _, s := range in.sources {
		if kept := c.place(s, a.path(a.Version)); s.serves(a) && !a.isSnapshot() && isFile(kept) {
			return kept, nil
		}
	}
	var failed error
	for _, s := range in.sources {
		if !s.serves(a) {
			continue
		}
		stamp := a.Version
		if a.isSnapshot() {
			stamp = c.snapshotStamp(ctx, a, s)
		}
		file, err := c.get(ctx, s, a.path(stamp), strings.HasSuffix(stamp, "-SNAPSHOT"))
		if err == nil {
			return file, nil
		} else if !errors.Is(err, download.ErrNotFound) {
			failed = cmp.Or(failed, err)
		}
	}
	return "", cmp.Or(failed, fmt.Errorf("%s was %w in any repository", path.Base(a.path(a.Version)), download.ErrNotFound))
}

// place returns where a source's file is on this machine, once it is.
func (c *Client) place(s source, name string) string {
	if s.address.Scheme == "file" {
		folder := s.address.Path
		if rest := strings.TrimPrefix(folder, "/"); filepath.VolumeName(rest) != "" {
			folder = rest
		}
		return filepath.Join(filepath.FromSlash(folder), filepath.FromSlash(name))
	}
	sum := sha256.Sum256([]byte(s.String()))
	return filepath.Join(c.config.CacheDir, cacheFolder, hex.EncodeToString(sum[:8]), filepath.FromSlash(name))
}

// get returns the path of one file of a source. A changing file is fetched again when it is old.
func (c *Client) get(ctx context.Context, s source, name string, changing bool) (string, error) {
	file, offline := c.place(s, name), c.config.Offline || c.settings.offline
	info, err := os.Stat(file)
	switch {
	case err == nil && (!changing || offline || s.address.Scheme == "file" || time.Since(info.ModTime()) < changingFor):
		return file, nil
	case s.address.Scheme == "file":
		return "", download.ErrNotFound
	case c.config.Offline:
		return "", fmt.Errorf("%s is not in the cache or the local repository, and %w; run once without it", path.Base(name), download.ErrOffline)
	case offline:
		return "", fmt.Errorf("%s is not in the local repository, and settings.xml says <offline>; run `mvn dependency:go-offline` with a connection", path.Base(name))
	case s.login.err != nil:
		return "", fmt.Errorf("cannot log in to %s: %w", s, s.login.err)
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if last, down := c.down.Load(s.address.Host); down && time.Since(last.(outage).since) < retryAfter {
		return "", last.(outage).err
	}
	return file, c.diagnose(ctx, s, c.save(context.WithValue(ctx, sourceKey{}, s), s.address.JoinPath(escapePath(name)).String(), file))
}

func escapePath(name string) string { return (&url.URL{Path: name}).EscapedPath() }

// save puts a download in its place whole and checked, or not at all.
func (c *Client) save(ctx context.Context, address, file string) error {
	root := filepath.Join(c.config.CacheDir, cacheFolder)
	if err := os.MkdirAll(root, 0o700); err != nil {
		return fmt.Errorf("cannot write to the package cache: %w", err)
	}
	draft, err := os.CreateTemp(root, "partial-")
	if err != nil {
		return fmt.Errorf("cannot write to the package cache: %w", err)
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	request := download.Request{URL: address, Limit: maxArtifactBytes}
	if extension := path.Ext(address); extension == ".pom" || extension == ".xml" {
		request.Limit = maxPOMBytes
	}
	hash := sha1.New() // the one digest that every repository has
	response, err := c.download.Save(ctx, request, io.MultiWriter(draft, hash))
	if err = cmp.Or(err, draft.Close()); err != nil {
		return err
	}
	stated := response.Header.Get("X-Checksum-Sha1")
	if stated == "" {
		// As in Maven, a file with no checksum is taken.
		if answer, err := c.download.Get(ctx, download.Request{URL: address + ".sha1", Limit: maxPOMBytes}); err == nil {
			stated = sha1Digest.FindString(string(answer.Body))
		} else if !errors.Is(err, download.ErrNotFound) {
			return err
		}
	}
	if stated != "" && !strings.EqualFold(stated, hex.EncodeToString(hash.Sum(nil))) {
		return download.AsFault(fmt.Errorf("%s does not match its checksum; try again, or tell the repository's owner", address))
	}
	return cmp.Or(os.MkdirAll(filepath.Dir(file), 0o700), os.Rename(draft.Name(), file))
}

// An outage is why a host could not be reached.
type outage struct {
	err   error
	since time.Time
}

// diagnose adds the next step to a failed download, and stops asking a host that is down.
func (c *Client) diagnose(ctx context.Context, s source, err error) error {
	answer, answered := errors.AsType[*download.StatusError](err)
	_, unreachable := errors.AsType[net.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil || ctx.Err() != nil || errors.Is(err, download.ErrNotFound):
		return err
	case answered && (answer.Code == http.StatusUnauthorized || answer.Code == http.StatusForbidden):
		return fmt.Errorf("%w; check that settings.xml has both the repository and a <server> with its id", err)
	case answered:
		return fmt.Errorf("%w; try again later", err)
	case untrusted:
		return fmt.Errorf("%w; add its authority to the system's certificates, since salve does not read Java's", err)
	case unreachable || errors.Is(err, download.ErrStalled):
		err = download.AsFault(fmt.Errorf("cannot reach %s: %w; check the connection, and the mirrors and proxies in settings.xml", s, cmp.Or(errors.Unwrap(err), err)))
		c.down.Store(s.address.Host, outage{err, time.Now()})
	}
	return err
}

// corrupt returns the error for a file that cannot be parsed. It drops the cache's copy,
// which may be the error page of a proxy.
func (c *Client) corrupt(file string, err error) error {
	where := ""
	if fault, ok := errors.AsType[*lockfile.Error](err); ok {
		where = fmt.Sprintf(" at line %d", fault.Line)
	}
	if strings.HasPrefix(file, filepath.Join(c.config.CacheDir, cacheFolder)) {
		_ = os.Remove(file)
		return fmt.Errorf("the repository's %s is corrupt%s; try again, or tell the repository's owner", filepath.Base(file), where)
	}
	return fmt.Errorf("%s is corrupt%s; delete it, so that it is downloaded again", file, where)
}

type sourceKey struct{}

// An authenticator adds a source's login to each request for the source's own scheme, host
// and port. A redirect to any other goes without it.
type authenticator struct{ next http.RoundTripper }

func (a authenticator) RoundTrip(request *http.Request) (*http.Response, error) {
	if s, ok := request.Context().Value(sourceKey{}).(source); ok && request.URL.Scheme == s.address.Scheme && strings.EqualFold(request.URL.Host, s.address.Host) {
		request = request.Clone(request.Context())
		for name, values := range s.login.header {
			request.Header[name] = values
		}
	}
	return a.next.RoundTrip(request)
}
