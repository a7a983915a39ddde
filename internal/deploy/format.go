package deploy

import (
	"path"
	"slices"
	"strings"

	"salve/internal/source"
)

// A format says how a file holds commands.
type format uint8

const (
	noFormat format = iota
	dockerFormat
	procfileFormat
	cronFormat
	// treeFormat is YAML or JSON, and keyFormat any other with "key = value" lines.
	treeFormat
	keyFormat
	versionFormat
	shellFormat
	makeFormat
	packageFormat
)

var (
	templateEndings = strings.Fields(".j2 .jinja .jinja2 .tmpl .tpl .tftpl .template .in .erb .example .sample .dist")
	shellEndings    = strings.Fields(".sh .bash .zsh .ksh .bat .cmd .ps1 .command .sbatch .slurm .pbs")
	keyEndings      = strings.Fields(".service .container .socket .desktop .ini .conf .cfg .config .toml .tf .tfvars .hcl .nomad .bicep .nix .jsonc .json5 .env")
	shells          = strings.Fields("sh bash dash ash zsh ksh")
	// otherEndings are those of files that only talk about a Dockerfile or a Procfile.
	otherEndings = strings.Fields(".md .rst .txt .html .dockerignore .go .py .js .ts .rb .rs .java .json .yml .yaml .snap .png .svg .sh")
)

// unrendered returns the name that a template is rendered to, as start.sh for start.sh.j2.
func unrendered(file string) string {
	if ext := path.Ext(file); slices.Contains(templateEndings, strings.ToLower(ext)) {
		return strings.TrimSuffix(file, ext)
	}
	return file
}

func (r *reader) formatOf(file string) format {
	name := strings.ToLower(unrendered(file))
	base, ext := path.Base(name), path.Ext(name)
	named := func(word string) bool { return strings.Contains(base, word) && !slices.Contains(otherEndings, ext) }
	switch {
	case named("dockerfile"), named("containerfile"), ext == ".docker":
		return dockerFormat
	case named("procfile"):
		return procfileFormat
	case slices.Contains([]string{"makefile", "gnumakefile", "justfile", ".justfile"}, base), ext == ".mk":
		return makeFormat
	case base == "package.json", base == "deno.json", base == "composer.json":
		return packageFormat
	case slices.Contains(shellEndings, ext), base == ".profile", base == ".envrc":
		return shellFormat
	case versionFileOf(base) != "":
		return versionFormat
	case strings.Contains(base, "lock.") || strings.HasSuffix(base, ".lock") || base == "npm-shrinkwrap.json" || base == "salve.toml":
		return noFormat
	case ext == ".yml", ext == ".yaml", ext == ".json":
		return treeFormat
	case source.MayBeScript(file) && r.tree.Shebang(file) != "":
		if isShell(r.tree.Shebang(file)) {
			return shellFormat
		}
		return noFormat
	case named("crontab"), ext == ".cron", ext == "" && strings.Contains(name, "cron"):
		return cronFormat
	case slices.Contains(keyEndings, ext), strings.HasPrefix(base, ".env"), slices.Contains([]string{"pipfile", "jenkinsfile", "vagrantfile", ".replit"}, base),
		strings.HasPrefix(base, "ecosystem.") || strings.HasPrefix(base, "pm2.") || strings.HasPrefix(base, "serverless."):
		return keyFormat
	}
	return noFormat
}

// isShell reports whether what follows "#!" starts a shell.
func isShell(shebang string) bool {
	return slices.ContainsFunc(strings.Fields(shebang), func(word string) bool { return slices.Contains(shells, path.Base(word)) })
}

// readFile reads a file that nothing else is known to start.
func (r *reader) readFile(file string, kind format) {
	s := newScope(file, Run)
	if IsForDevelopment(file) || isDevelopVariant(file) {
		s.stage = Develop
	}
	switch kind {
	case shellFormat:
		if s.stage = min(s.stage, stageOfName(strings.TrimSuffix(path.Base(file), path.Ext(file)))); !r.started[file] {
			r.runScript(file, s, nil)
		}
	case makeFormat:
		r.readMakefile(file, s)
	case packageFormat:
		r.readPackage(file, s)
	case treeFormat:
		r.readTree(file, s)
	default:
		read := map[format]func(string, scope){
			dockerFormat: r.readDockerfile, procfileFormat: r.readProcfile, cronFormat: r.readCrontab, keyFormat: r.readKeys, versionFormat: r.readVersions,
		}[kind]
		if text, ok := r.text(file); ok {
			read(text, s)
		}
	}
}
