package layout

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"strings"

	"salve/internal/archive"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pydist"
	"salve/internal/lists"
	"salve/internal/textfile"
)

// WheelMetadata returns which of a wheel's files is the named package's METADATA.
func WheelMetadata(name string, files []string) (string, error) {
	for _, file := range files {
		dir, ok := strings.CutSuffix(file, ".dist-info/METADATA")
		if ok && !strings.Contains(dir, "/") && strings.HasPrefix(ecosystem.PyPI.Normalize(dir), name+"-") {
			return file, nil
		}
	}
	return "", errors.New("the wheel has no METADATA for " + name)
}

// Wheel lays out the wheel of the named package under dir.
func Wheel(ctx context.Context, name, wheel, dir string) (*Release, error) {
	site := filepath.Join(dir, SiteDir)
	contents, err := archive.Unpack(ctx, wheel, site, archive.DefaultLimits)
	if err != nil {
		return nil, err
	}
	metadata, err := WheelMetadata(name, contents.Files)
	if err != nil {
		return nil, err
	}
	text, err := textfile.ReadBytes(filepath.Join(site, metadata), MaxMetadataSize)
	if err != nil {
		return nil, err
	}
	installed, err := pydist.Read(site, path.Dir(metadata))
	if err != nil {
		return nil, err
	}
	r := &Release{Metadata: ParseMetadata(text), EntryPoints: installed.EntryPoints}
	if len(contents.Skipped) > 0 {
		r.doubt(contents.Skipped[0] + " is not a regular file, and was left out")
	}
	for _, file := range contents.Files {
		if strings.HasPrefix(file, path.Dir(metadata)+"/") || isBytecodeCache(file) {
			continue
		}
		folder, placed := wheelPlace(file)
		switch folder {
		case "":
			r.Configures = r.Configures || strings.Contains(file, ".data/data/etc/")
			continue
		case SiteDir:
			r.Files = append(r.Files, placed)
		case ScriptsDir:
			r.Scripts = append(r.Scripts, placed)
		}
		if placed != file {
			if err := move(filepath.Join(site, file), filepath.Join(dir, folder, placed)); err != nil {
				return nil, err
			}
		}
	}
	r.Files = lists.Set(r.Files)
	return r, nil
}

// wheelPlace says where a member is installed. Headers and shared data, which
// no import reaches, have no folder.
func wheelPlace(file string) (folder, placed string) {
	parts := strings.SplitN(file, "/", 3)
	if len(parts) < 3 || !strings.HasSuffix(parts[0], ".data") {
		return SiteDir, file
	}
	switch parts[1] {
	case "purelib", "platlib":
		return SiteDir, parts[2]
	case "scripts":
		return ScriptsDir, parts[2]
	}
	if _, rest, ok := strings.Cut(file, "/site-packages/"); ok {
		return SiteDir, rest
	}
	return "", ""
}
