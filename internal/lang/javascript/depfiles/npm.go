// Package depfiles reads JavaScript dependency files:
//
//   - package-lock.json and npm-shrinkwrap.json, versions 1 to 3;
//   - pnpm-lock.yaml, versions 5 to 9, with one document or several;
//   - yarn.lock, classic and berry;
//   - bun.lock (the binary bun.lockb is listed as unchecked);
//   - a package.json that no lockfile covers: exact pins are checked, and ranges
//     and the indirect dependencies are taken from node_modules, or are unchecked;
//   - deno.lock, and libman.json.
//
// It also finds the packages that come in other ways: installed copies, scripts
// that a page loads from a CDN, and scripts that were copied into the project.
//
// An alias is matched by its real name. Workspaces are the project's own code,
// and what they depend on is direct. Other folders are unchecked. A git checkout
// or an archive is unchecked, and also matched by the version it declares, if
// any. A dependency that package.json or a locked package names, but that the
// lockfile lacks, is unchecked.
//
// A package is dev only if nothing but devDependencies leads to it. yarn.lock
// does not say so itself, and without its package.json files nothing is dev.
//
// YAML aliases may add at most 100,000 values to a document.
package depfiles

import (
	"salve/internal/inventory/lockfile"
	"salve/internal/lang/javascript/ecosystem"
)

// Formats returns the npm ecosystem's dependency files.
func Formats() []lockfile.Format {
	return []lockfile.Format{
		{Ecosystem: ecosystem.NPM, Matches: lockfile.Named("package-lock.json", "npm-shrinkwrap.json"), Read: lockfile.Reader(readPackageLock)},
		{Ecosystem: ecosystem.NPM, Matches: lockfile.Named("pnpm-lock.yaml"), Read: lockfile.Reader(readPnpm)},
		{Ecosystem: ecosystem.NPM, Matches: lockfile.Named("yarn.lock"), Read: lockfile.Reader(readYarn)},
		{Ecosystem: ecosystem.NPM, Matches: lockfile.Named("bun.lock"), Read: lockfile.Reader(readBun)},
		{Ecosystem: ecosystem.NPM, Matches: lockfile.Named("bun.lockb"), Manifest: true, Read: readBinaryBun},
		{Ecosystem: ecosystem.NPM, Matches: lockfile.Named(manifestName), Manifest: true, Read: lockfile.Reader(readManifest)},
		{Ecosystem: ecosystem.NPM, Matches: lockfile.Named("deno.lock"), Read: lockfile.Reader(readDenoLock)},
		{Ecosystem: ecosystem.NPM, Matches: lockfile.Named("libman.json"), Read: lockfile.Reader(readLibman)},
		{Ecosystem: ecosystem.NPM, Matches: lockfile.Named("node_modules"), Folder: true, Read: readModules},
		{Ecosystem: ecosystem.NPM, Matches: lockfile.Named("bower_components"), Folder: true, Read: readBower},
		{Ecosystem: ecosystem.NPM, Matches: lockfile.Ending(".tgz"), Probe: true, Unopened: true, Read: readTarball},
		{Ecosystem: ecosystem.NPM, Matches: mayLoadScripts, Probe: true, Read: readAddresses},
		{Ecosystem: ecosystem.NPM, Matches: isScript, Probe: true, Read: readBanners},
	}
}
