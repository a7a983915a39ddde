// Package advisory keeps a local index of OSV advisories, CISA's KEV catalogue
// and EPSS scores, and matches packages against it.
package advisory

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"salve/internal/download"
	"salve/internal/status"
	"salve/internal/vuln"
)

// The words that a Config takes in place of a URL or a path.
const (
	// Default asks for the public source.
	Default = "default"
	// None turns KEV or EPSS off, without a warning.
	None = "none"
)

const (
	publicOSV = "https://osv-vulnerabilities.storage.googleapis.com"
	publicKEV = "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json"
	// mirrorKEV is CISA's own copy. Its site refuses many data centres' addresses.
	mirrorKEV  = "https://raw.githubusercontent.com/cisagov/kev-data/develop/known_exploited_vulnerabilities.json"
	publicEPSS = "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz"
)

// Config says where advisory data comes from and where it is kept.
type Config struct {
	// Dir is the cache folder. Processes can share it.
	Dir string
	// Source is a URL or a folder. It is OSV's public bucket when empty.
	Source string
	// KEV and EPSS are each a URL, a file, [Default] or [None]. When empty they
	// are the public feeds, unless Source is set: then they are left out.
	KEV, EPSS string
	// Offline forbids downloads. Folders, files and existing indexes still work.
	Offline bool
	Status  status.Sink
}

// A DB answers questions from the indexes, and builds them as needed. It is
// safe for concurrent use.
type DB struct {
	dir    string
	osv    location
	feeds  []feed
	unset  []string // the feeds left out because the source is not the public one
	client *download.Client
	status status.Sink
	now    func() time.Time

	mu        sync.Mutex
	open      map[string]*index // by path
	warned    map[string]bool
	stale     map[string][]string // the stale sources not yet warned of, by remedy
	uncovered []vuln.Ecosystem
	unordered []vuln.Package
}

// Open checks the configuration. It reads no index and downloads nothing.
func Open(config Config) (*DB, error) {
	if config.Dir == "" {
		return nil, errors.New("no folder is set for the advisory index")
	}
	sink := cmp.Or(config.Status, status.Discard)
	db := &DB{
		dir:    config.Dir,
		client: &download.Client{Offline: config.Offline, Status: sink},
		status: sink,
		now:    time.Now,
		open:   map[string]*index{},
		warned: map[string]bool{},
		stale:  map[string][]string{},
	}
	var err error
	if db.osv, err = locate(config.Source, publicOSV); err == nil && !db.osv.remote() {
		err = checkFolder(db.osv.path)
	}
	if err != nil {
		return nil, fmt.Errorf("advisory source: %w; give a URL, or a folder of <Ecosystem>/all.zip or OSV JSON files", err)
	}
	if err := db.addFeed(kevFormat(), config.KEV); err != nil {
		return nil, err
	}
	if err := db.addFeed(epssFormat(), config.EPSS); err != nil {
		return nil, err
	}
	return db, nil
}

func (db *DB) addFeed(format feedFormat, setting string) error {
	switch {
	case strings.EqualFold(setting, None):
	case setting == "" && db.osv.url != publicOSV:
		db.unset = append(db.unset, format.name)
	default:
		from, err := locate(setting, format.public)
		if err != nil {
			return fmt.Errorf("%s source: %w; give a URL, a file, %q or %q", format.name, err, Default, None)
		}
		db.feeds = append(db.feeds, feed{format: format, from: from, client: db.client})
	}
	return nil
}

// Close releases the open indexes.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	var err error
	for path := range db.open {
		err = errors.Join(err, db.release(path))
	}
	return err
}

// warn says each thing once.
func (db *DB) warn(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !db.warned[message] {
		db.warned[message] = true
		db.status.Warn(message)
	}
}

// osvSource returns the source of an ecosystem's records. All releases of a
// distribution share one.
func (db *DB) osvSource(eco vuln.Ecosystem) source {
	eco, _ = splitRelease(eco)
	if db.osv.remote() {
		return bucket{from: db.osv, eco: eco, client: db.client, status: db.status}
	}
	return folder{from: db.osv, eco: eco, status: db.status}
}

// splitRelease splits "Rocky Linux:9" into its distribution and its release.
func splitRelease(eco vuln.Ecosystem) (base vuln.Ecosystem, release string) {
	name, release, _ := strings.Cut(string(eco), ":")
	return vuln.Ecosystem(name), release
}

// A location is a URL or an absolute path.
type location struct{ url, path string }

func locate(setting, public string) (location, error) {
	if setting == "" || strings.EqualFold(setting, Default) {
		return location{url: public}, nil
	}
	if strings.Contains(setting, "://") {
		parsed, err := url.Parse(setting)
		switch {
		case err == nil && parsed.Scheme == "file":
			setting = filepath.FromSlash(parsed.Host + parsed.Path)
		case err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != "":
			if parsed.RawQuery == "" {
				setting = strings.TrimRight(setting, "/")
			}
			return location{url: setting}, nil
		default:
			return location{}, fmt.Errorf("%s is not a valid http, https or file URL", download.Redact(setting))
		}
	}
	path, err := filepath.Abs(setting)
	return location{path: path}, err
}

func (l location) remote() bool { return l.url != "" }

// String is safe to show: it holds no credentials.
func (l location) String() string {
	if l.remote() {
		return download.Redact(l.url)
	}
	return l.path
}

// key names the folder that holds the location's indexes.
func (l location) key() string {
	sum := sha256.Sum256([]byte(l.url + l.path))
	return fmt.Sprintf("%x", sum[:8])
}

func checkFolder(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%s does not exist", path)
	case err == nil && !info.IsDir():
		return fmt.Errorf("%s is not a folder", path)
	}
	return err
}
