package checkout

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

const maxTextBytes = 2 << 20

// A Text is a file that is not code, or a part of one.
type Text struct {
	Path string
	Kind Kind
	Role Role
	// Script is the name of the package.json script that the text is, if any.
	Script string
	// Tokens are its names and paths, each at its first line.
	Tokens []Token
}

// A Token is a run of the characters that package names and paths are made of.
type Token struct {
	Value string
	Line  int
}

func tokens(text string, line int, keep func(string) bool) []Token {
	var all []Token
	seen := map[string]bool{}
	for row := range strings.Lines(text) {
		for value := range strings.FieldsFuncSeq(row, isSeparator) {
			if !seen[value] && keep(value) {
				seen[value], all = true, append(all, Token{strings.Clone(value), line})
			}
		}
		line++
	}
	return all
}

func isSeparator(r rune) bool {
	return ('a' > r|0x20 || r|0x20 > 'z') && ('0' > r || r > '9') && !strings.ContainsRune("@/._-$", r)
}

func every(string) bool { return true }

var (
	comment = regexp.MustCompile(`(?m)^\s*#.*$`)
	// buildStep matches what a Dockerfile runs while the image is built.
	buildStep = regexp.MustCompile(`(?mi)^\s*(RUN|COPY|ADD|FROM)\s(.*\\\n)*.*$`)
)

func (c *Checkout) addText(file string, kind Kind, content []byte) {
	text, role, keep := string(content), roleOf(file), every
	switch base := strings.ToLower(path.Base(file)); {
	case kind == Source:
		keep = func(value string) bool { return strings.Contains(value, "/") || strings.HasSuffix(value, ".js") }
	case kind != Commands:
	case strings.Contains(base, "dockerfile") || strings.HasPrefix(base, "containerfile"):
		c.Texts = append(c.Texts, Text{Path: file, Kind: kind, Role: max(role, Build), Tokens: tokens(text, 1, keep)})
		text = buildStep.ReplaceAllStringFunc(text, func(step string) string { return strings.Repeat("\n", strings.Count(step, "\n")) })
		fallthrough
	default:
		text = comment.ReplaceAllStringFunc(text, func(line string) string { return strings.Repeat("\n", strings.Count(line, "\n")) })
	}
	if found := tokens(text, 1, keep); len(found) > 0 {
		c.Texts = append(c.Texts, Text{Path: file, Kind: kind, Role: role, Tokens: found})
	}
}

var (
	// toolingScript matches the scripts that by custom check or build a project.
	toolingScript = regexp.MustCompile(`(?i)(^|[:_.-]|^pre|^post)(test|lint|format|fmt|prettier|eslint|check|typecheck|tsc|types|cover|coverage|e2e|unit|cypress|ci|bench|storybook|build|compile|bundle|dev|debug|watch|clean|docs?|release|publish|publishonly|version|prepare|pack|commit|deploy|generate)s?($|[:_.-])`)
	// described are the fields of package.json that name packages without using them.
	described = strings.Fields(`name description keywords scripts dependencies devDependencies optionalDependencies peerDependencies peerDependenciesMeta
		bundledDependencies bundleDependencies overrides resolutions pnpm repository bugs homepage author contributors files engines license greenkeeper allowScripts`)
)

// addManifest reads a package.json's scripts, and the settings that tools keep in it.
func (c *Checkout) addManifest(file string, text []byte) {
	var fields map[string]json.RawMessage
	var scripts map[string]string
	// The inventory reports a broken one.
	_ = json.Unmarshal(text, &fields)
	_ = json.Unmarshal(fields["scripts"], &scripts)
	lineOf := func(key string) int {
		before, _, _ := strings.Cut(string(text), `"`+key+`":`)
		return strings.Count(before, "\n")%(strings.Count(string(text), "\n")+1) + 1
	}
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		role := roleOf(file)
		if toolingScript.MatchString(name) {
			role = Test
		}
		c.Texts = append(c.Texts, Text{Path: file, Kind: Commands, Role: role, Script: name, Tokens: tokens(scripts[name], lineOf(name), every)})
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(described, key) {
			role := max(roleOf(file), roleOf("."+strings.TrimSuffix(path.Base(key), "Config")+"rc"))
			c.Texts = append(c.Texts, Text{Path: file, Kind: Settings, Role: role, Tokens: tokens(string(fields[key]), lineOf(key), every)})
		}
	}
}

// promoteScripts makes production's the scripts that its commands run, whatever they are called.
func (c *Checkout) promoteScripts() {
	for changed := true; changed; {
		changed = false
		run := map[string]bool{}
		for _, text := range c.Texts {
			if text.Kind == Commands && text.Role == Production && StartsService(text) {
				for _, token := range text.Tokens {
					run[token.Value] = true
				}
			}
		}
		for i, text := range c.Texts {
			// "start:dev" is two tokens.
			if text.Script != "" && text.Role == Test && roleOf(text.Path) != Test && !strings.Contains(text.Script, "build") &&
				!slices.ContainsFunc(strings.FieldsFunc(text.Script, isSeparator), func(part string) bool { return !run[part] }) {
				c.Texts[i].Role, changed = Production, true
			}
		}
	}
}

// StartsService reports whether commands are those of a deployment, and not a developer's chores.
func StartsService(text Text) bool {
	name := strings.ToLower(path.Base(text.Path) + " " + text.Script)
	return slices.ContainsFunc([]string{"docker", "container", "compose", "procfile", ".service", "entrypoint", "start", "serve", "prod"},
		func(word string) bool { return strings.Contains(name, word) })
}
