package managers

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"salve/internal/lang/javascript/ecosystem"
	registry "salve/internal/lang/javascript/npm"
	"salve/internal/lists"
	"salve/internal/skill/deps/manager"
	"salve/internal/vuln"
)

// A release is what the registry says of one version.
type release struct {
	Name, Version        string
	Deprecated, Engines  any
	Dependencies         map[string]any
	OptionalDependencies map[string]any
	PeerDependencies     map[string]any
	// Either spelling has a list of names, or true for all dependencies.
	BundleDependencies, BundledDependencies any
}

// bundles reports whether the release's tarball holds its own copy of a dependency.
func (r release) bundles(name string) bool {
	return slices.ContainsFunc([]any{r.BundleDependencies, r.BundledDependencies}, func(value any) bool {
		names, _ := value.([]any)
		return value == true && r.Dependencies[name] != nil || slices.Contains(names, any(name))
	})
}

// isPeerOf reports whether the release takes a package from whatever depends on it.
func (r release) isPeerOf(name string) bool {
	return r.PeerDependencies[name] != nil && r.Dependencies[name] == nil && r.OptionalDependencies[name] == nil
}

// rangeOf returns the range that the release gives for a package, and whether it does.
func (r release) rangeOf(name string) (string, bool) {
	for _, section := range []map[string]any{r.OptionalDependencies, r.Dependencies, r.PeerDependencies} {
		if spec, ok := section[name].(string); ok && !aliased.MatchString(spec) {
			return spec, true
		}
		for _, key := range slices.Sorted(maps.Keys(section)) {
			spec, _ := section[key].(string)
			if rest, ok := strings.CutPrefix(spec, "npm:"+name+"@"); ok {
				return rest, true
			}
		}
	}
	return "", false
}

func (r release) deprecated() bool {
	return r.Deprecated != nil && r.Deprecated != false && r.Deprecated != ""
}

var validName = regexp.MustCompile(`^(@[A-Za-z0-9][\w.~-]*/)?[A-Za-z0-9][\w.~-]*$`)

// parallelListings bounds the listings that are in memory at once. One can be tens of megabytes.
const parallelListings = 6

// A catalog is what has been learnt from the registry.
type catalog struct {
	// listed has all releases by name. It is nil for a name that the Registry could not list.
	listed map[string][]release
	// viewed and raisable have the results of those methods, by "name@version".
	viewed   map[string]map[string]release
	raisable map[string][]string
	// address is the result of the tool's registry, once known.
	address *string
}

func newCatalog() catalog {
	return catalog{listed: map[string][]release{}, viewed: map[string]map[string]release{}, raisable: map[string][]string{}}
}

func (m *Manager) registryAddress(ctx context.Context) string {
	if m.catalog.address == nil {
		m.catalog.address = new(m.tool.registry(ctx))
	}
	return *m.catalog.address
}

// Prefetch implements [manager.Batcher]. It leaves to npm a project that may name a registry of its own.
func (m *Manager) Prefetch(ctx context.Context, packages []vuln.Package) {
	names := slices.DeleteFunc(lists.Set(lists.Map(packages, func(pkg vuln.Package) string { return pkg.Name })), func(name string) bool {
		_, asked := m.catalog.listed[name]
		return asked
	})
	if len(names) == 0 || m.tool == nil {
		return
	}
	settings, _ := m.Read(m.Path(".npmrc"))
	if potent[".npmrc"].Match(settings) || m.askIfConfigured() != nil || m.registryAddress(ctx) != "" {
		return
	}
	found := make([][]release, len(names))
	var group errgroup.Group
	group.SetLimit(parallelListings)
	for i, name := range names {
		group.Go(func() error {
			var listing struct{ Versions map[string]release }
			if data, err := m.client.Listing(ctx, name); err == nil {
				_ = json.Unmarshal(data, &listing) // it goes on past an early release's list in place of an object
				found[i] = slices.Collect(maps.Values(listing.Versions))
			}
			return nil
		})
	}
	_ = group.Wait() // npm is asked for what is missing, and reports the fault
	for i, name := range names {
		m.catalog.listed[name] = found[i]
	}
}

// releases returns a package's own release and the later ones, by version. Pre-releases
// count only if they lead to the same version as its own.
func (m *Manager) releases(ctx context.Context, pkg vuln.Package) (_ map[string]release, err error) {
	if known, ok := m.catalog.viewed[label(pkg)]; ok {
		return known, nil
	}
	if !validName.MatchString(pkg.Name) {
		return nil, manager.Block(manager.Unsupported, "%q is no name of a package in a registry", pkg.Name)
	}
	if err := m.askIfConfigured(); err != nil {
		return nil, err
	}
	m.Prefetch(ctx, []vuln.Package{pkg})
	list := m.catalog.listed[pkg.Name]
	if list == nil {
		if list, err = m.view(ctx, pkg); err != nil {
			return nil, err
		}
	}
	found := map[string]release{}
	for _, r := range list {
		final, _, isPrerelease := strings.Cut(r.Version, "-")
		if !isBelow(r.Version, pkg.Version) && (!isPrerelease || strings.HasPrefix(pkg.Version, final+"-")) {
			found[r.Version] = r
		}
	}
	m.catalog.viewed[label(pkg)] = found
	return found, nil
}

// view asks npm whichever tool locks the project, as only it tells of many releases at once.
func (m *Manager) view(ctx context.Context, pkg vuln.Package) ([]release, error) {
	args := []string{"view", "--json", "--workspaces=false", pkg.Name + "@>=" + pkg.Version, "name", "version", "deprecated", "engines",
		"dependencies", "optionalDependencies", "peerDependencies", "bundleDependencies", "bundledDependencies"}
	if address := m.registryAddress(ctx); address != "" {
		args = append(args, "--registry="+address)
	}
	// Corepack refuses npm in a project that names another package manager.
	out, err := m.runner().With("COREPACK_ENABLE_STRICT=0").Run(ctx, "npm", args...)
	if err != nil {
		return nil, manager.Explain(err)
	}
	if out = strings.TrimSpace(out); !strings.HasPrefix(out, "[") {
		out = "[" + out + "]"
	}
	var list []release
	if err := json.Unmarshal([]byte(out), &list); err != nil {
		return nil, manager.Block(manager.Unsupported, "what `npm view` says of %s cannot be read: %v", pkg.Name, err)
	}
	return list, nil
}

// Versions implements [manager.Manager]. A deprecated release counts as
// withdrawn, unless the one in use is deprecated and no later one of its major
// version is not: then it is the whole line that has ended.
func (m *Manager) Versions(ctx context.Context, pkg vuln.Package, _ []string) ([]string, error) {
	if m.tool == nil {
		return nil, m.unsupported(pkg)
	}
	releases, err := m.releases(ctx, pkg)
	if err != nil {
		return nil, err
	}
	lineGoesOn := !releases[pkg.Version].deprecated()
	for version, r := range releases {
		lineGoesOn = lineGoesOn || !r.deprecated() && !ecosystem.NPM.Rules().IsMajor(pkg.Version, version)
	}
	var versions []string
	for version, r := range releases {
		if !r.deprecated() || !lineGoesOn {
			versions = append(versions, version)
		}
	}
	return versions, nil
}

// source returns the folder that holds a locked release's files.
func (m *Manager) source(ctx context.Context, pkg vuln.Package) (string, error) {
	return m.client.Source(ctx, registry.Release{Name: pkg.Name, Version: pkg.Version, Hashes: pkg.Hashes, Registries: pkg.Indexes})
}
