package gotool

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"salve/internal/download"
	"salve/internal/textfile"
)

// Download returns the folder of a module's release in the module cache.
func (c *Client) Download(ctx context.Context, release module.Version) (string, error) {
	if err := module.Check(release.Path, release.Version); err != nil {
		return "", err
	}
	out, err := c.run(ctx, Place{}, "mod", "download", "-json", "--", release.String())
	answers, _ := decodeAll[struct{ Dir, Error string }](out)
	switch {
	case len(answers) == 1 && answers[0].Error == "" && answers[0].Dir != "":
		return answers[0].Dir, nil
	case c.offline:
		return "", download.ErrOffline
	case len(answers) == 1:
		return "", failure(Brief(answers[0].Error))
	}
	return "", cmp.Or(err, errors.New("the go command gave no answer"))
}

// Versions returns a module's tagged releases, the retracted ones too.
func (c *Client) Versions(ctx context.Context, path string) ([]string, error) {
	if c.offline {
		return nil, download.ErrOffline
	}
	if err := module.CheckPath(path); err != nil {
		return nil, err
	}
	out, err := c.run(ctx, Place{}, "list", "-m", "-versions", "-retracted", "-json", "--", path)
	if err != nil {
		return nil, err
	}
	answers, err := decodeAll[struct{ Versions []string }](out)
	if len(answers) == 0 {
		return nil, err
	}
	return answers[0].Versions, nil
}

// Published returns the time of a release, which is zero if it cannot be had.
func (c *Client) Published(ctx context.Context, release module.Version) time.Time {
	if module.Check(release.Path, release.Version) != nil {
		return time.Time{}
	}
	out, _ := c.run(ctx, Place{}, "list", "-m", "-json", "--", release.String())
	if answers, _ := decodeAll[struct{ Time time.Time }](out); len(answers) == 1 {
		return answers[0].Time
	}
	return time.Time{}
}

// CacheFile returns where the module cache keeps a release's ".mod" or ".ziphash"
// file, or "" if it cannot.
func (c *Client) CacheFile(release module.Version, extension string) string {
	s, err := c.settings()
	path, pathErr := module.EscapePath(release.Path)
	version, versionErr := module.EscapeVersion(release.Version)
	if errors.Join(err, pathErr, versionErr) != nil {
		return ""
	}
	return filepath.Join(s.ModCache, "cache", "download", filepath.FromSlash(path), "@v", version+extension)
}

// Requirements returns the modules that a release requires itself, if the module
// cache has its go.mod.
func (c *Client) Requirements(release module.Version) []string {
	const maxSize = 16 << 20 // the go command's own limit
	text, err := textfile.ReadBytes(c.CacheFile(release, ".mod"), maxSize)
	if err != nil {
		return nil
	}
	mod, err := modfile.ParseLax("go.mod", text, nil)
	if err != nil {
		return nil
	}
	var paths []string
	for _, require := range mod.Require {
		if !require.Indirect {
			paths = append(paths, require.Mod.Path)
		}
	}
	return paths
}
