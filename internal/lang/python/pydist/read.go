package pydist

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/source"
)

// Read reads one .dist-info or .egg-info, whose modules are under root.
// metadataDir lies under root too, and is absolute or relative to it. An
// .egg-info may be a single file.
func Read(root, metadataDir string) (*Distribution, error) {
	if filepath.IsAbs(metadataDir) {
		abs, err := filepath.Abs(root)
		if err != nil {
			return nil, err
		}
		if metadataDir, err = filepath.Rel(abs, metadataDir); err != nil {
			return nil, err
		}
	}
	root, err := source.RealPath(root)
	if err != nil {
		return nil, err
	}
	r, err := readInstall(newFolder(root), filepath.ToSlash(filepath.Clean(metadataDir)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", metadataDir, err)
	}
	return r.finish(nil), nil
}

// An install is a distribution while it is being read.
type install struct {
	Distribution
	site        *folder
	metadataDir string
	// conda is set when conda installed it. Its RECORD and direct_url.json then
	// describe the machine that built the package.
	conda bool
	// inferred are files that no list names, but that lie in its packages.
	inferred []string
}

func readInstall(site *folder, metadataDir string) (*install, error) {
	file := metadataDir
	if site.kind(metadataDir) == directory {
		if file = metadataDir + "/METADATA"; site.kind(file) == absent {
			file = metadataDir + "/PKG-INFO"
		}
	}
	text, err := site.read(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read its metadata: %w", err)
	}
	headers := ParseHeaders(text)
	in := &install{site: site, metadataDir: metadataDir, Distribution: Distribution{
		Name:         ecosystem.PyPI.Normalize(cmp.Or(headers["name"]...)),
		Version:      cmp.Or(headers["version"]...),
		Root:         site.root,
		Requires:     headers["requires-dist"],
		MetadataFile: site.abs(file),
	}}
	if in.Name == "" || in.Version == "" {
		return nil, errors.New("its metadata has no Name or no Version")
	}
	if len(in.Requires) == 0 {
		in.Requires = parseRequiresTxt(in.optional("requires.txt"))
	}
	in.EntryPoints = parseEntryPoints(in.optional("entry_points.txt"))
	in.conda = strings.TrimSpace(in.optional("INSTALLER")) == "conda"
	if origin := in.optional("direct_url.json"); origin != "" && !in.conda {
		in.DirectURL = directURL(origin)
	}
	in.findFiles()
	return in, nil
}

// optional returns a metadata file's text, or "" when there is no such file.
func (in *install) optional(name string) string {
	text, err := in.site.read(in.metadataDir + "/" + name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		in.doubt(fmt.Sprintf("its %s cannot be read: %v", name, err))
	}
	return text
}

func (in *install) doubt(why string) {
	in.Partial = cmp.Or(in.Partial, why)
}

// directURL returns direct_url.json's URL without credentials. It is never
// empty: the file's presence already says that no index served the release.
func directURL(text string) string {
	const unknown = "an unknown URL"
	var origin struct {
		URL string `json:"url"`
	}
	if json.Unmarshal([]byte(text), &origin) != nil {
		return unknown
	}
	parsed, err := url.Parse(origin.URL)
	if err != nil {
		return unknown
	}
	parsed.User, parsed.RawQuery = nil, ""
	return cmp.Or(parsed.String(), unknown)
}
