package depfiles

import (
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/download"
	"salve/internal/inventory/lockfile"
	"salve/internal/lang/javascript/ecosystem"
)

var managers = []string{"npm", "yarn", "pnpm", "bun", "corepack"}

// Installs reads the commands that install or run a package by name, such as
// "npm install -g pm2@5.3.0" and "npx serve@14.2.0".
func Installs(c deploy.Command) (result lockfile.Result) {
	isRunner := slices.Contains([]string{"npx", "pnpx", "bunx"}, c.Program())
	if !isRunner && !slices.Contains(managers, c.Program()) {
		return result
	}
	args := lockfile.ParseArguments(c.Args[1:], "--prefix -C --dir --cwd --registry --cache --cache-folder --modules-folder --store-dir -w --workspace --filter -F "+
		"--loglevel --omit --include --only --tag --userconfig --network-timeout --network-concurrency --mutex --maxsockets --reporter --os --cpu --arch --platform --libc -p --package")
	specs, installs := args.After("install", "i", "add", "global add")
	if run, runs := args.After("exec", "x", "dlx"); isRunner || runs {
		if isRunner {
			run = args.Operands
		}
		// Without a version, the program is one that the project has installed.
		specs, installs = slices.DeleteFunc(slices.Concat(args.Values("-p", "--package"), run[:min(1, len(run))]), func(spec string) bool {
			_, version := splitName(spec)
			return version == ""
		}), true
	}
	if !installs || c.Program() == "yarn" && args.Operands[0] == "install" {
		return result
	}
	for _, spec := range specs {
		name, version := unalias(splitName(spec))
		switch tool := c; {
		case localSource.MatchString(spec) || archiveName.MatchString(spec) && !strings.Contains(spec, "://"):
		case slices.Contains(managers, name), len(args.Values("-D", "--save-dev", "--dev")) > 0:
			tool.Stage = deploy.Develop
			result.AddInstall(tool, ecosystem.NPM, name, pin(version))
		case strings.Contains(spec, "://"):
			result.AddInstall(c, ecosystem.NPM, download.Redact(spec), "")
		default:
			result.AddInstall(c, ecosystem.NPM, name, pin(version))
		}
	}
	return result
}
