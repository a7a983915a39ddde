package dnf

import (
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"salve/internal/host"
	"salve/internal/host/packages"
)

// No command of dnf shows an erratum's reboot_suggested, and a host may lack the
// programs that unpack its metadata. So salve reads the files in dnf's cache. They
// also have the titles and CVEs, which saves a start of dnf.

// rebootSourcesScript prints the needs-restarting plugin's additions to its list of
// core packages, and then the errata files in the cache $1.
const rebootSourcesScript = `
	cat /etc/dnf/plugins/needs-restarting.d/*.conf 2>/dev/null; echo; echo @
	caches=$(sed -nE 's/^[[:space:]]*(system_)?cachedir[[:space:]]*=//p' /etc/dnf/dnf.conf 2>/dev/null)
	for cache in $caches "$1"; do ls "$cache"/*/repodata/*updateinfo.xml* 2>/dev/null; done; :`

// A rebootAsk is an erratum's id and a package's name, or "" for all its packages.
type rebootAsk struct{ id, name string }

// errata is what one file of them says.
type errata struct {
	asks    []rebootAsk
	records map[string]record
}

// markReboots finds the updates for which an erratum or the host's settings ask for a
// reboot. It returns the records of those of their errata that it has read, by id.
func (m *Manager) markReboots(ctx context.Context, d *packages.Description) (map[string]record, error) {
	cache := "/var/cache/dnf"
	if m.five {
		cache = "/var/cache/libdnf5"
	}
	text, err := m.shell.Output(ctx, rebootSourcesScript, cache)
	if err != nil {
		return nil, err
	}
	core, files, _ := strings.Cut(text, "\n@\n")
	asks, records := map[rebootAsk]bool{}, map[string]record{}
	for file := range strings.FieldsSeq(files) {
		found, err := m.readErrata(ctx, file)
		if ctx.Err() != nil || errors.Is(err, host.ErrUnreachable) {
			return nil, err
		} else if err != nil {
			d.Notes = append(d.Notes, fmt.Sprintf("cannot read which errata in %s ask for a reboot: %v", file, err))
		}
		for _, ask := range found.asks {
			asks[ask] = true
		}
		for _, u := range d.Updates {
			if r, ok := found.records[u.ID]; ok {
				records[u.ID] = record{r.title, records[u.ID].references + r.references}
			}
		}
	}
	for i, u := range d.Updates {
		d.Updates[i].Reboot = asks[rebootAsk{u.ID, ""}] || slices.ContainsFunc(u.Fixes, func(p packages.Package) bool {
			return asks[rebootAsk{u.ID, p.Name}] || slices.Contains(strings.Fields(core), p.Name)
		})
	}
	return records, nil
}

var (
	// errataRead holds what each errata file says, by its checksum. The hosts of a
	// fleet have the same few files, of some megabytes each.
	errataRead   sync.Map
	checksumLine = regexp.MustCompile(`^[0-9a-f]{64}`)
)

// maxErrataBytes bounds an errata file, unpacked.
const maxErrataBytes = 1 << 30

func (m *Manager) readErrata(ctx context.Context, file string) (errata, error) {
	sum, err := m.shell.Host.Output(ctx, host.Cmd("sha256sum", "--", file))
	if err != nil {
		return errata{}, err
	}
	sum = checksumLine.FindString(sum)
	if read, found := errataRead.Load(sum); found {
		return read.(errata), nil
	}
	packed, err := m.shell.Host.Output(ctx, host.Cmd("cat", "--", file))
	if err != nil {
		return errata{}, err
	}
	text, err := unpack(path.Ext(file), []byte(packed))
	if err != nil {
		return errata{}, err
	}
	read, err := parseErrata(io.LimitReader(text, maxErrataBytes))
	if err == nil && sum != "" {
		errataRead.Store(sum, read)
	}
	return read, err
}

// unpack reads metadata in any of the formats that createrepo writes.
func unpack(extension string, packed []byte) (io.Reader, error) {
	var options []zstd.DOption
	switch extension {
	case ".gz":
		return gzip.NewReader(bytes.NewReader(packed))
	case ".bz2":
		return bzip2.NewReader(bytes.NewReader(packed)), nil
	case ".xz":
		return xz.NewReader(bytes.NewReader(packed))
	case ".zck":
		var err error
		if packed, options, err = zchunkFrames(packed); err != nil {
			return nil, err
		}
		fallthrough
	case ".zst":
		// A decoder that works in its caller's goroutine needs no closing.
		return zstd.NewReader(bytes.NewReader(packed), append(options, zstd.WithDecoderConcurrency(1))...)
	}
	return bytes.NewReader(packed), nil
}

// A suggestion is a reboot_suggested element, which says yes unless its text says no.
type suggestion struct {
	Text *string `xml:"reboot_suggested"`
}

func (s suggestion) made() bool {
	return s.Text != nil && !slices.Contains([]string{"false", "0"}, strings.ToLower(strings.TrimSpace(*s.Text)))
}

func parseErrata(updateinfo io.Reader) (errata, error) {
	read := errata{records: map[string]record{}}
	for decoder := xml.NewDecoder(updateinfo); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return read, nil
		} else if err != nil {
			return read, err
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name.Local != "update" {
			continue
		}
		var erratum struct {
			suggestion
			ID         string `xml:"id"`
			Title      string `xml:"title"`
			References []struct {
				ID    string `xml:"id,attr"`
				Title string `xml:"title,attr"`
			} `xml:"references>reference"`
			Packages []struct {
				suggestion
				Name string `xml:"name,attr"`
			} `xml:"pkglist>collection>package"`
		}
		if err := decoder.DecodeElement(&erratum, &start); err != nil {
			return read, err
		}
		// Fedora names its CVEs only in the titles of bugs.
		cves := packages.CVEs(fmt.Sprint(erratum.Title, " ", erratum.References))
		read.records[erratum.ID] = record{strings.TrimSpace(erratum.Title), read.records[erratum.ID].references + " " + strings.Join(cves, " ")}
		if erratum.made() {
			read.asks = append(read.asks, rebootAsk{erratum.ID, ""})
		}
		for _, p := range erratum.Packages {
			if p.made() {
				read.asks = append(read.asks, rebootAsk{erratum.ID, p.Name})
			}
		}
	}
}
