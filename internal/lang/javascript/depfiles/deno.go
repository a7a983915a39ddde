package depfiles

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/javascript/ecosystem"
)

const byDeno = "Deno loads it"

// readDenoLock reads versions 2 to 5 of deno.lock, which differ in where the
// packages are: under npm.packages, under packages.npm, or under npm.
func readDenoLock(f lockfile.File) (lockfile.Result, error) {
	type section map[string]json.RawMessage
	var lock struct {
		NPM, JSR, Remote section
		Packages         struct{ NPM, JSR section }
	}
	positions, err := lockfile.DecodeJSON(f.Text, &lock)
	if err != nil {
		return lockfile.Result{}, err
	}
	packages, keys := lock.NPM, []any{"npm"}
	if lock.Packages.NPM != nil {
		packages, keys = lock.Packages.NPM, []any{"packages", "npm"}
	} else if inner := lock.NPM["packages"]; inner != nil {
		packages, keys = nil, []any{"npm", "packages"}
		if err := json.Unmarshal(inner, &packages); err != nil {
			return lockfile.Result{}, lockfile.Malformed(positions.Line(keys...), "%w", err)
		}
	}
	result := lockfile.Result{Covers: []string{f.Beside(manifestName)}}
	for key := range packages {
		// A key is "name@version", then "_" and the peers that it was installed with.
		name, version := splitName(key)
		version, _, _ = strings.Cut(version, "_")
		pkg := f.Package(ecosystem.NPM, positions.Line(append(keys, key)...), name, pin(version))
		if pkg.Unmanaged = byDeno; pkg.Version == "" {
			result.Unchecked = append(result.Unchecked, f.Fault(pkg.Line, name, fromRegistry.why("")))
		} else {
			result.Packages = append(result.Packages, pkg)
		}
	}
	if len(lock.JSR)+len(lock.Packages.JSR) > 0 {
		result.Unchecked = append(result.Unchecked, f.Unchecked(0, "", "there are no advisories for its JSR packages; review them yourself"))
	}
	others := false
	for _, address := range slices.Sorted(maps.Keys(lock.Remote)) {
		if script, ok := parseAddress(address); ok && script.version != "" {
			script.addTo(&result, f, positions.Line("remote", address), byDeno)
		} else {
			others = true
		}
	}
	// Version 1 is a bare map of addresses.
	if others || lock.Remote == nil && strings.Contains(string(f.Text), `"https://`) && len(packages) == 0 {
		result.Unchecked = append(result.Unchecked, f.Unchecked(0, "", "there are no advisories for the modules that it loads by URL; review them yourself"))
	}
	return result, nil
}

// readLibman reads the list of the scripts that Visual Studio's LibMan downloads.
func readLibman(f lockfile.File) (lockfile.Result, error) {
	var manifest struct {
		Libraries []struct{ Library, Provider string }
	}
	positions, err := lockfile.DecodeJSON(PlainJSON(f.Text), &manifest)
	if err != nil {
		return lockfile.Result{}, err
	}
	var result lockfile.Result
	for i, entry := range manifest.Libraries {
		if name, version := splitName(entry.Library); entry.Provider != "filesystem" && name != "" {
			script{name: libraryName(name), version: pin(version), guessed: true}.addTo(&result, f, positions.Line("libraries", i, "library"), copiedIn)
		}
	}
	return result, nil
}
