package managers

import (
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/javascript/ecosystem"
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

// releases returns a package's own release and the later ones, by version. npm
// is asked whichever tool locks the project, as only it tells of many at once.
func (m *Manager) releases(ctx context.Context, pkg vuln.Package) (map[string]release, error) {
	query := pkg.Name + "@>=" + pkg.Version
	if known, ok := m.viewed[query]; ok {
		return known, nil
	}
	if !validName.MatchString(pkg.Name) {
		return nil, manager.Block(manager.Unsupported, "%q is no name of a package in a registry", pkg.Name)
	}
	if err := m.askIfConfigured(); err != nil {
		return nil, err
	}
	args := []string{"view", "--json", "--workspaces=false", query, "name", "version", "deprecated", "engines", "dependencies", "optionalDependencies", "peerDependencies"}
	if registry := m.tool.registry(ctx); registry != "" {
		args = append(args, "--registry="+registry)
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
	m.viewed[query] = map[string]release{}
	for _, r := range list {
		m.viewed[query][r.Version] = r
	}
	return m.viewed[query], nil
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
