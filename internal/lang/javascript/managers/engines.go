package managers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"salve/internal/deploy"
	"salve/internal/lang/javascript/ecosystem"
	"salve/internal/skill/deps/manager"
	"salve/internal/textfile"
	"salve/internal/vuln"
)

// oneSeries matches a range that keeps to one major version, as platforms take from "engines".
var oneSeries = regexp.MustCompile(`^(?:\^(\d+)[.\dx]*|[~v=]?(\d+(?:\.\d+)*)(?:\.[x*])*)$`)

// runtimes returns the releases of Node.js that the project is deployed on.
func (m *Manager) runtimes() []deploy.Runtime {
	all := m.Runtimes("node", "nodejs")
	var own release
	data, _ := m.Read(m.Path(manifestName))
	_ = json.Unmarshal(textfile.Decode(data), &own) // the package manager reports a broken file
	if match := oneSeries.FindStringSubmatch(own.nodeRange()); match != nil {
		all = append(all, deploy.Runtime{Version: match[1] + match[2], File: m.Path(manifestName)})
	}
	return all
}

// nodeRange returns the versions of Node.js that the release runs on, or "" for any.
func (r release) nodeRange() string {
	engines, _ := r.Engines.(map[string]any) // early releases have a list
	spec, _ := engines["node"].(string)
	return spec
}

func (r release) runsOn(runtime deploy.Runtime) bool {
	holds, known := ecosystem.InRange(r.nodeRange(), manager.Newest(runtime))
	return holds || !known
}

// checkEngine fails if the deployment cannot run a release, and could run the one in use.
// npm only warns of that, and the tests may well run on a newer Node.js.
func checkEngine(runtimes []deploy.Runtime, inUse, next release) error {
	for _, runtime := range runtimes {
		if inUse.runsOn(runtime) && !next.runsOn(runtime) {
			return manager.BlockRuntime(fmt.Sprintf("%s %s needs Node.js %s", next.Name, next.Version, next.nodeRange()), runtime)
		}
	}
	return nil
}

// runnable drops the versions that the deployment cannot run. It fails if that leaves none.
func (m *Manager) runnable(ctx context.Context, pkg vuln.Package, versions []string) ([]string, error) {
	runtimes := m.runtimes()
	if len(runtimes) == 0 || len(versions) == 0 {
		return versions, nil
	}
	releases, err := m.releases(ctx, pkg)
	if err != nil {
		return nil, err
	}
	check := func(version string) error { return checkEngine(runtimes, releases[pkg.Version], releases[version]) }
	if fit := slices.DeleteFunc(slices.Clone(versions), func(version string) bool { return check(version) != nil }); len(fit) > 0 {
		return fit, nil
	}
	return nil, check(versions[0])
}

// engineFaults looks at the packages that came along. Development tools are not deployed.
func (m *Manager) engineFaults(ctx context.Context, before, now []vuln.Package) (faults []manager.Fault, _ error) {
	runtimes := m.runtimes()
	if len(runtimes) == 0 {
		return nil, nil
	}
	added := slices.DeleteFunc(slices.Clone(now), func(pkg vuln.Package) bool { return pkg.Dev || pkg.IsAmong(before) })
	m.Prefetch(ctx, added)
	for _, pkg := range added {
		oldest := pkg
		if i := slices.IndexFunc(before, func(old vuln.Package) bool { return old.Name == pkg.Name && isBelow(old.Version, pkg.Version) }); i >= 0 {
			oldest = before[i]
		}
		releases, err := m.releases(ctx, oldest)
		if _, blocked := errors.AsType[*manager.Blocked](err); err != nil && !blocked {
			return nil, err
		}
		var inUse release
		if oldest.Version != pkg.Version {
			inUse = releases[oldest.Version]
		}
		if blocked, ok := errors.AsType[*manager.Blocked](checkEngine(runtimes, inUse, releases[pkg.Version])); ok {
			faults = append(faults, manager.Fault{Package: pkg, Blocked: blocked})
		}
	}
	return faults, nil
}
