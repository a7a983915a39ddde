package deploy

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"salve/internal/source"
)

// packageScripts are the named commands of a package.json, a deno.json or a composer.json.
type packageScripts struct {
	file   string
	byName map[string]input
}

func (r *reader) packageScripts(file string) *packageScripts {
	if p := r.packages[file]; p != nil {
		return p
	}
	p := &packageScripts{file: file, byName: map[string]input{}}
	r.packages[file] = p
	text, _ := r.text(file)
	var manifest struct{ Scripts, Tasks map[string]any }
	_ = json.Unmarshal([]byte(text), &manifest) // the inventory reports a broken one
	start := max(0, strings.Index(text, `"scripts"`))
	for _, table := range []map[string]any{manifest.Scripts, manifest.Tasks} {
		for name, value := range table {
			if command, ok := value.(string); ok {
				at := start + max(0, strings.Index(text[start:], `"`+name+`"`))
				p.byName[name] = input{command, strings.Count(text[:at], "\n") + 1}
			}
		}
	}
	return p
}

// readPackage reads the scripts that nothing starts. Platforms run "start" unasked.
func (r *reader) readPackage(file string, s scope) {
	p := r.packageScripts(file)
	names := slices.Sorted(maps.Keys(p.byName))
	stageOf := func(name string) Stage {
		stage := stageOfName(name)
		if stage == Manual && (strings.Contains(name, "start") || strings.Contains(name, "serve") || strings.Contains(name, "prod")) {
			return Run
		}
		return stage
	}
	slices.SortStableFunc(names, func(a, b string) int { return int(stageOf(b)) - int(stageOf(a)) })
	for _, name := range names {
		if own := s; !r.started[file+":"+name] || stageOf(name) == Run {
			own.stage = min(s.stage, stageOf(name))
			r.runPackageScript(p, name, nil, own)
		}
	}
}

var (
	scriptRunners = strings.Fields("npm yarn pnpm bun deno composer npm-run-all npm-run-all2 run-s run-p concurrently turbo lerna nx")
	// workspaceOptions make a runner start the scripts of other packages than the nearest.
	workspaceOptions = strings.Fields("-w --workspace --workspaces -ws -r --recursive --filter -F workspace workspaces turbo lerna nx")
)

// startPackageScripts follows a command that runs package scripts, and reports whether it found one.
func (r *reader) startPackageScripts(args []string, s scope) (found bool) {
	program := programName(args[0])
	if !slices.Contains(scriptRunners, program) && (program != "node" || !slices.Contains(args, "--run")) {
		return false
	}
	var words, passed []string
	everywhere := slices.Contains(workspaceOptions, program)
	for i := 1; i < len(args) && passed == nil; i++ {
		name, value, joined := strings.Cut(args[i], "=")
		switch {
		case name == "--":
			passed = args[i+1:]
		case slices.Contains([]string{"--prefix", "--cwd", "--dir", "-C"}, name) && (joined || i+1 < len(args)):
			if !joined {
				i++
				value = args[i]
			}
			r.chdir(&s, value)
		case slices.Contains(workspaceOptions, name):
			everywhere = true
		case program == "concurrently" && strings.Contains(args[i], " "):
			r.runShell(args[i], s)
		case !strings.HasPrefix(name, "-"):
			words = append(words, strings.TrimPrefix(strings.TrimPrefix(name, "npm:"), "yarn:"))
		}
	}
	for _, file := range r.manifestsFor(s, everywhere) {
		p := r.packageScripts(file)
		for _, name := range slices.Sorted(maps.Keys(p.byName)) {
			if slices.ContainsFunc(words, func(word string) bool { return source.Match(word, name) }) {
				r.runPackageScript(p, name, passed, s)
				found = true
			}
		}
	}
	return found
}

// manifestsFor returns the manifests whose scripts a command may mean: the nearest, or else all.
func (r *reader) manifestsFor(s scope, everywhere bool) (files []string) {
	for _, name := range []string{"package.json", "deno.json", "composer.json"} {
		if everywhere {
			files = append(files, r.byBase()[name]...)
		} else {
			files = append(files, r.Resolve(s.place(), name)...)
		}
	}
	return files
}

func (r *reader) runPackageScript(p *packageScripts, name string, passed []string, from scope) {
	s := from.inside(p.file)
	// A service that builds itself as it starts does not ship the build's tools.
	if stageOfName(name) == Build {
		s.stage = min(s.stage, Build)
	}
	if s.dir, s.args, s.container = path.Dir(p.file), nil, (container{}); !r.enter(p.file+":"+name, s, passed) {
		return
	}
	for _, step := range []string{"pre" + name, name, "post" + name} {
		script, defined := p.byName[step]
		if step == name {
			script.text = strings.Join(append([]string{script.text}, passed...), " ")
		}
		if defined {
			r.started[p.file+":"+step] = r.started[p.file+":"+name]
			r.runShell(script.text, s.at(script.line))
		}
	}
}
