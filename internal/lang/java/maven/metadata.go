package maven

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"salve/internal/download"
	"salve/internal/inventory/lockfile"
	"salve/internal/textfile"
)

// Versions returns a package's published versions, the lowest first.
func (r *Resolver) Versions(ctx context.Context, group, id string) ([]string, error) {
	in, err := r.scope()
	if err != nil {
		return nil, err
	}
	return r.listVersions(ctx, Artifact{Group: group, ID: id}, in)
}

func (r *Resolver) listVersions(ctx context.Context, a Artifact, in scope) ([]string, error) {
	if err := checkParts(a.Group, a.ID); err != nil {
		return nil, err
	}
	versions, err := r.versions.get(ctx, a.Name()+in.key, func() ([]string, error) { return r.client.versions(ctx, a, in) })
	return versions, in.explain(err)
}

// versions fails if any source does, since that one may have the highest. Offline, the
// lists that Maven keeps in the local repository stand in.
func (c *Client) versions(ctx context.Context, a Artifact, in scope) ([]string, error) {
	var versions []string
	var offline error
	add := func(versioning *lockfile.Element, s source) {
		for _, listed := range versioning.List("versions") {
			if a.Version = listed.Text(); a.Version != "" && s.serves(a) {
				versions = append(versions, a.Version)
			}
		}
	}
	for _, s := range in.sources {
		switch versioning, err := c.metadata(ctx, s, a.folder()); {
		case err == nil:
			add(versioning, s)
		case errors.Is(err, download.ErrNotFound):
		case c.config.Offline || c.settings.offline:
			offline = err
		default:
			return nil, err
		}
	}
	folder := filepath.Join(c.settings.localRepository, filepath.FromSlash(a.folder()))
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); name == "maven-metadata-local.xml" || offline != nil && strings.HasPrefix(name, "maven-metadata-") && strings.HasSuffix(name, ".xml") {
			versioning, err := c.readMetadata(filepath.Join(folder, name))
			if err != nil {
				return nil, err
			}
			add(versioning, source{})
		}
	}
	if len(versions) == 0 {
		return nil, cmp.Or(offline, fmt.Errorf("the versions of %s were %w in any repository", a.Name(), download.ErrNotFound))
	}
	slices.Sort(versions)
	versions = slices.Compact(versions)
	slices.SortStableFunc(versions, Compare)
	return versions, nil
}

// metadata returns the <versioning> of a source's folder.
func (c *Client) metadata(ctx context.Context, s source, folder string) (*lockfile.Element, error) {
	file, err := c.get(ctx, s, folder+"/maven-metadata.xml", true)
	if err != nil {
		return nil, err
	}
	return c.readMetadata(file)
}

func (c *Client) readMetadata(file string) (*lockfile.Element, error) {
	text, err := textfile.Read(file, maxPOMBytes)
	var root *lockfile.Element
	if err == nil {
		root, err = lockfile.ParseXML(text, "metadata")
	}
	if err != nil {
		return nil, c.corrupt(file, err)
	}
	return root.Find("versioning"), nil
}

// snapshotStamp returns the version in the file names of a snapshot's latest build.
func (c *Client) snapshotStamp(ctx context.Context, a Artifact, s source) string {
	versioning, _ := c.metadata(ctx, s, a.folder()+"/"+a.Version) // without it, the plain name is tried
	stamp := strings.TrimSuffix(a.Version, "SNAPSHOT") + versioning.Text("snapshot", "timestamp") + "-" + versioning.Text("snapshot", "buildNumber")
	if baseVersion(stamp) != a.Version {
		return a.Version
	}
	return stamp
}

// isOpen reports whether a version as written leaves the choice to the day of the build.
func isOpen(version string) bool {
	if versions, err := ParseRange(version); err == nil {
		_, exact := versions.only()
		return !exact
	}
	return version == "LATEST" || version == "RELEASE"
}

// choose returns a's version. Of a range it is the highest that is also within the limits.
func (r *Resolver) choose(ctx context.Context, a Artifact, limits []Range, in scope) (string, error) {
	if IsRange(a.Version) {
		versions, err := ParseRange(a.Version)
		if err != nil {
			return "", err
		} else if version, exact := versions.only(); exact {
			return version, nil
		}
		limits = append(slices.Clip(limits), versions)
	} else if !isOpen(a.Version) {
		return a.Version, nil
	}
	for _, own := range r.project.versionsOf(a) {
		if within(limits, own) {
			return own, nil
		}
	}
	if r.project != nil && r.project.files.NoResolve {
		return "", fmt.Errorf("%s is %w; pin it, or leave out --no-resolve", a.Version, ErrNotPinned)
	}
	published, err := r.listVersions(ctx, a, in)
	if err != nil {
		return "", err
	}
	for _, version := range slices.Backward(published) {
		if within(limits, version) && (a.Version != "RELEASE" || !strings.HasSuffix(version, "-SNAPSHOT")) {
			return version, nil
		}
	}
	return "", fmt.Errorf("no published version is within %s and the other ranges that ask for it; set its version in <dependencyManagement>", a.Version)
}

// ErrNotPinned is wrapped by the error for a range, where choosing a version is turned off.
var ErrNotPinned = errors.New("not one version")

func within(limits []Range, version string) bool {
	return !slices.ContainsFunc(limits, func(r Range) bool { return !r.Holds(version) })
}
