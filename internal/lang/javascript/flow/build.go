package flow

import (
	"path"
	"regexp"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
)

var (
	buildPlugin = regexp.MustCompile(`(^|[/-])(loader|plugin|preset)($|-)|^(grunt|gulp|@babel|@types)[/-]`)
	// buildTools are the packages that a bundler's settings name in order to run them.
	buildTools = set(`webpack webpack-cli webpack-dev-server rollup vite vitest esbuild gulp grunt typescript ts-node tsx babel terser uglify-js sass node-sass less
		stylus postcss autoprefixer cssnano tailwindcss eslint prettier jest mocha karma jsdom happy-dom nodemon browserify babelify lightningcss pug coffeescript
		react-scripts react-app-rewired @craco/craco @vue/cli-service @angular/cli parcel`)
	// shipsToo are those of them that an application may also use as libraries.
	shipsToo        = set("pug jsdom happy-dom less sass stylus postcss typescript prettier terser uglify-js coffeescript")
	bundlerSettings = regexp.MustCompile(`(?i)^(webpack|rollup|vite|rspack|esbuild|tsup|craco|vue\.config|gulpfile|gruntfile|build|bundle|babel)`)
	// chunking matches the options that only say how a bundle is split up or compiled.
	chunking = regexp.MustCompile(`^(manualChunks|splitChunks|cacheGroups|optimizeDeps|dedupe|vendors?|transpile\w*|extract|noExternal|externals?|shared)$`)
)

// chunkingLines is how many lines one of those options is taken to span.
const chunkingLines = 20

// noteBuildSettings looks at the strings of a build's settings or scripts, which can make
// a package or a file an entry point, a stand-in for another, a global, or a file to copy.
func (s *Solver) noteBuildSettings(file program.File, read *summary.Module) {
	var splits, injects []int32
	imported := map[string]bool{}
	for _, function := range read.Functions {
		for _, op := range function.Ops {
			switch name := op.Name.Prefix; {
			case op.Kind == summary.Require || op.Kind == summary.Import:
				imported[name] = true
				plugin, _ := program.SplitName(name)
				s.plugins = append(s.plugins, s.direct(plugin)...)
			case chunking.MatchString(name):
				splits = append(splits, op.Line)
			case name == "alias" || name == "fallback" || name == "ProvidePlugin" || name == "autoload" || name == "inject" || name == "imports":
				injects = append(injects, op.Line)
			}
		}
	}
	last := func(lines []int32, line int32) (found int32) {
		for _, at := range lines {
			if at <= line {
				found = max(found, at)
			}
		}
		return found
	}
	bundles := bundlerSettings.MatchString(path.Base(file.Path))
	note := func(text string, line int32) {
		at, split := s.textSite(file.Path, int(line)), last(splits, line)
		s.noteBuildName(text, at, bundles && !imported[text], !imported[text] && (split == 0 || line-split > chunkingLines || last(injects, line) >= split))
		if bundles {
			s.runNamed(text, at)
		}
	}
	for _, function := range read.Functions {
		for _, text := range function.Strings {
			if len(text.Value) < maxName {
				note(text.Value, text.Line)
			}
		}
		for _, op := range function.Ops {
			if op.Name.Exact && (op.Kind == summary.Refer || op.Kind == summary.Store && last(injects, op.Line) > 0 && op.Line-last(injects, op.Line) < chunkingLines) {
				note(op.Name.Prefix, op.Line)
			}
		}
	}
}

// noteBuildName looks at one string of a build's settings. If bundles is set, a development
// package can ship too. If injects is set, the package may be used where no import shows it.
func (s *Solver) noteBuildName(text string, at site, bundles, injects bool) {
	s.noteAsset(text, at)
	name, _ := program.SplitName(text[strings.LastIndexByte(text, '!')+1:])
	for _, pkg := range s.direct(name) {
		gap := Gap{Why: "the build's settings name " + name + ", and may ship it", pkg: pkg, at: at}
		switch s.usedByTooling(pkg, at); {
		case buildPlugin.MatchString(name), buildTools[name] && !shipsToo[name], pkg.Dev && (!bundles || buildTools[name]):
		case injects && bundles && !buildTools[name]:
			s.served(pkg, gap.Why, at)
		default:
			s.shipped = append(s.shipped, gap)
		}
	}
}

var exposingLoader = regexp.MustCompile(`(expose|script|exports|imports)(-loader)?[?!]`)

// noteSpecifier looks at an import of the project's that only a bundler understands.
func (s *Solver) noteSpecifier(specifier string, found program.Resolution, at site) {
	for _, pkg := range found.Packages {
		if exposingLoader.MatchString(specifier) {
			s.served(pkg, "a bundler's loader makes a global of "+pkg.Name, at)
		}
	}
	if strings.HasPrefix(specifier, "virtual:") && s.gaps.virtual == nil {
		s.gaps.virtual = &Gap{Why: "a bundler's plugin writes " + specifier + ", and may ship its own code in it", at: at}
	}
}
