package checkout

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"salve/internal/deploy"
	"salve/internal/lang/java/jar"
)

// A Setting is one place where the project gives a key a value, or may.
type Setting struct {
	File string
	Line int
	// Value is empty if only the key was seen. Known is set if it is written out, and is no placeholder.
	Value string
	Known bool
	// Profile is the one that it holds for, or empty.
	Profile string
	key     string
}

var (
	index       = regexp.MustCompile(`\[\d+\]`)
	notInKeys   = regexp.MustCompile(`[^a-z0-9*]+`)
	profileFile = regexp.MustCompile(`(?i)^(?:application|bootstrap)(?:-([\w-]+))?\.(?:properties|ya?ml)$`)
	placeholder = regexp.MustCompile(`\$\{|#\{|^@.*@$`)
	keyInText   = regexp.MustCompile(`[A-Za-z][\w-]*(?:[._][\w-]+)+`)
)

// canonical spells a key so that all of Spring's forms of it are the same, that of a variable included.
func canonical(key string) string {
	return notInKeys.ReplaceAllString(strings.ToLower(index.ReplaceAllString(key, "")), "")
}

// Settings returns the places that set a key, in which "*" matches any text.
func (f *Files) Settings(key string) (found []Setting) {
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(canonical(key), "*", ".*") + `\d*$`)
	for _, s := range slices.Concat(f.settings(), f.inCode) {
		if pattern.MatchString(s.key) {
			found = append(found, s)
		}
	}
	return found
}

// AddString records a string in the project's code, which may be a key that is set there.
func (f *Files) AddString(text, file string, line int) {
	f.AddWords(jar.Words(text))
	if !strings.HasPrefix(text, "${") {
		f.inCode = append(f.inCode, mentions(strings.TrimPrefix(text, "-D"), file, line)...)
	}
}

// mentions returns the words of a text that may be keys.
func mentions(text, file string, line int) (found []Setting) {
	for _, key := range keyInText.FindAllString(strings.ReplaceAll(text, "-D", " "), -1) {
		found = append(found, Setting{File: file, Line: line, key: canonical(key)})
	}
	return found
}

// IsActive reports whether the project switches a profile on, or its name says that it is production's.
func (f *Files) IsActive(profile string) bool {
	return strings.HasPrefix(profile, "prod") || slices.ContainsFunc(f.Settings("spring.profiles.active"), func(s Setting) bool {
		return s.Known && slices.Contains(strings.Split(strings.ReplaceAll(s.Value, " ", ""), ","), profile)
	})
}

// RemoteSettings returns where the project says that it takes settings from a server, or nil.
func (f *Files) RemoteSettings() *Setting {
	for _, key := range []string{"spring.cloud.config.uri", "spring.cloud.config.discovery.*", "spring.cloud.*.config.*", "apollo.meta", "spring.config.import"} {
		for _, s := range f.Settings(key) {
			if key != "spring.config.import" || !s.Known || !strings.Contains(s.Value, "classpath:") {
				return &s
			}
		}
	}
	return nil
}

func (f *Files) readSettings() (all []Setting) {
	for _, file := range f.Others {
		if f.MayBeRead(file) && configuration.MatchString(file) || slices.Contains(buildScripts, path.Base(file)) {
			text, _ := f.Text(file) // one that is too large or binary holds no settings
			all = append(all, parseSettings(file, text)...)
		}
	}
	for _, inline := range f.deployment.Inline {
		for _, s := range parseSettings(inline.Name, inline.Text) {
			s.File, s.Line = inline.File, inline.Line+s.Line-1
			all = append(all, s)
		}
	}
	for _, c := range f.deployment.Commands {
		if c.Stage != deploy.Run {
			continue
		}
		words := slices.Clone(c.Args)
		for _, name := range slices.Sorted(maps.Keys(c.Env)) {
			words = append(append(words, name+"="+c.Env[name]), strings.Fields(c.Env[name])...)
		}
		for _, word := range words {
			if key, value, ok := strings.Cut(strings.TrimPrefix(word, "-D"), "="); ok {
				all = append(all, newSetting(c.File, c.Line, key, value))
			}
		}
	}
	return all
}

func newSetting(file string, line int, key, value string) Setting {
	return Setting{File: file, Line: line, Value: value, Known: !placeholder.MatchString(value), key: canonical(key)}
}

// parseSettings reads properties and YAML. In any other file, and in the values of one that is not the application's, a key only may be set.
func parseSettings(file, text string) (all []Setting) {
	own := profileFile.FindStringSubmatch(path.Base(file))
	var documents [][]Setting
	var err error
	switch strings.ToLower(path.Ext(file)) {
	case ".properties", ".env":
		documents = parseProperties(file, text)
	case ".yml", ".yaml":
		documents, err = parseYAML(file, text)
	}
	for _, document := range documents {
		profile := ""
		if own != nil {
			profile = own[1]
		}
		for _, s := range document {
			if s.key == "springconfigactivateonprofile" || s.key == "springprofiles" {
				profile = cmp.Or(profile, s.Value)
			}
		}
		for _, s := range document {
			s.Profile = profile
			all = append(all, s)
		}
	}
	if own == nil && path.Ext(file) != ".properties" || err != nil {
		for i, line := range strings.Split(text, "\n") {
			all = append(all, mentions(line, file, i+1)...)
		}
	}
	if err != nil && own != nil {
		all = append(all, Setting{File: file, Line: 1, key: canonical("spring.config.import")})
	}
	return all
}

var property = regexp.MustCompile(`^\s*((?:\\.|[^\s=:#!\\])(?:\\.|[^\s=:\\])*)\s*[=:]?\s*(.*)$`)

func parseProperties(file, text string) [][]Setting {
	var document []Setting
	lines := strings.Split(text, "\n")
	for i := 0; i < len(lines); i++ {
		first, line := i+1, lines[i]
		for (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 && i+1 < len(lines) {
			i++
			line = line[:len(line)-1] + strings.TrimSpace(lines[i])
		}
		if match := property.FindStringSubmatch(line); match != nil {
			document = append(document, newSetting(file, first, match[1], strings.TrimSpace(strings.ReplaceAll(match[2], `\`, ""))))
		}
	}
	return [][]Setting{document}
}

// maxKeys bounds what aliases can make of one YAML file.
const maxKeys = 100_000

func parseYAML(file, text string) (documents [][]Setting, _ error) {
	budget := maxKeys
	var flatten func(key string, node *yaml.Node, into *[]Setting)
	flatten = func(key string, node *yaml.Node, into *[]Setting) {
		if budget--; budget < 0 || len(key) > 1000 {
			budget = -1
			return
		}
		switch node.Kind {
		case yaml.ScalarNode:
			*into = append(*into, newSetting(file, node.Line, key, node.Value))
		case yaml.AliasNode:
			flatten(key+".", node.Alias, into)
		case yaml.MappingNode:
			for i := 0; i+1 < len(node.Content); i += 2 {
				flatten(key+"."+node.Content[i].Value, node.Content[i+1], into)
			}
		default:
			for _, child := range node.Content {
				flatten(key, child, into)
			}
		}
	}
	// Maven fills in @name@, which is no YAML until it has.
	for decoder := yaml.NewDecoder(strings.NewReader(mavenToken.ReplaceAllString(text, "$1$${}"))); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, err
		}
		var document []Setting
		if flatten("", &root, &document); budget < 0 {
			return documents, errors.New("too many keys")
		}
		documents = append(documents, document)
	}
}

var mavenToken = regexp.MustCompile(`([:-] +)@[\w.-]+@`)
