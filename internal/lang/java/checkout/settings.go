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
	source  settingSource
	// nested is set if only the end of the key may be one, as in a chart's values.
	nested bool
}

// A settingSource is a kind of place for a setting. The later ones override the earlier.
type settingSource uint8

const (
	// inOtherFile is one that the application is not known to read.
	inOtherFile settingSource = iota
	inApplicationFile
	inDeployment
)

var (
	index       = regexp.MustCompile(`\[\d+\]|_\d+_`)
	notInKeys   = regexp.MustCompile(`[^a-z0-9*]+`)
	profileFile = regexp.MustCompile(`(?i)^(?:application|bootstrap)(?:-([\w-]+))?\.(?:properties|ya?ml)$`)
	placeholder = regexp.MustCompile(`\$[{(]|^\$[A-Z_]|#\{|\{\{|^@.*@$`)
	keyInText   = regexp.MustCompile(`[A-Za-z][\w-]*(?:[._][\w-]+)+|[a-z]+[A-Z]\w+`)
	// parameter matches the options in a value, such as those of a database's address.
	parameter = regexp.MustCompile(`[\w.-]+=`)
	// applicationFolder matches where Spring and Quarkus look for the application's files, from a module's folder.
	applicationFolder = regexp.MustCompile(`^(src/main/resources/)?(config/)?[^/]+$`)
	imageFile         = regexp.MustCompile(`(?i)(^|/)[^/]*(Docker|Container)file[^/]*$`)
	documentBreak     = regexp.MustCompile(`^[#!]---\s*$`)
)

// canonical spells a key so that all of Spring's forms of it are the same, that of a variable included.
func canonical(key string) string {
	return notInKeys.ReplaceAllString(strings.ToLower(index.ReplaceAllString(key, "")), "")
}

// Settings returns the places that set a key, in which "*" matches any text.
func (f *Files) Settings(key string) (found []Setting) {
	pattern := regexp.MustCompile(strings.ReplaceAll(canonical(key), "*", ".*") + `\d*$`)
	for _, s := range slices.Concat(f.settings(), f.inCode) {
		if at := pattern.FindStringIndex(s.key); at != nil && at[0] == 0 {
			found = append(found, s)
		} else if at != nil && s.nested {
			found = append(found, Setting{File: s.File, Line: s.Line, key: s.key[at[0]:]})
		}
	}
	// A file that was understood says more than its words do.
	known := slices.DeleteFunc(slices.Clone(found), func(s Setting) bool { return !s.Known || s.source != inDeployment })
	return slices.DeleteFunc(found, func(s Setting) bool {
		return s.Value == "" && s.source == inOtherFile && slices.ContainsFunc(known, func(other Setting) bool { return other.File == s.File && other.key == s.key && other.Line == s.Line })
	})
}

// AlwaysApply reports whether some settings leave no application of the build at a key's default.
func (f *Files) AlwaysApply(settings []Setting) bool {
	set := map[string]bool{}
	for _, s := range settings {
		if s.Known && s.Profile == "" && s.source == inDeployment {
			return true
		} else if s.Known && s.Profile == "" && s.source == inApplicationFile {
			set[f.moduleOf(s.File)] = true
		}
	}
	return len(set) > 0 && !slices.ContainsFunc(f.settings(), func(s Setting) bool { return s.source == inApplicationFile && !set[f.moduleOf(s.File)] })
}

func (f *Files) moduleOf(file string) string { return strings.TrimSuffix(file, f.inModule(file)) }

// Overrides reports whether a setting takes the place of another in production.
func (f *Files) Overrides(s, other Setting) bool {
	return s.Known && s.key == other.key && (s.Profile == "" || f.IsActive(s.Profile)) &&
		(s.source > other.source || s.source == other.source && s.Profile != "" && other.Profile == "" && f.moduleOf(s.File) == f.moduleOf(other.File))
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
	active := f.Settings("spring.profiles.active")
	return strings.HasPrefix(profile, "prod") || profile == "default" && len(active) == 0 || slices.ContainsFunc(append(active, f.Settings("spring.profiles.include")...), func(s Setting) bool {
		return s.Known && s.Profile == "" && slices.Contains(strings.Split(strings.ReplaceAll(s.Value, " ", ""), ","), profile)
	})
}

// RemoteSettings returns where the project says that it takes settings from a server, or nil.
func (f *Files) RemoteSettings() *Setting {
	for _, key := range []string{"spring.cloud.config.uri", "spring.cloud.config.discovery.*", "spring.cloud.*.config.*", "apollo.meta", "spring.config.import"} {
		for _, s := range f.Settings(key) {
			if key != "spring.config.import" || !s.Known || strings.Count(s.Value, "classpath:") <= strings.Count(s.Value, ",") {
				return &s
			}
		}
	}
	return nil
}

func (f *Files) readSettings() (all []Setting) {
	for _, file := range f.Others {
		if f.MayBeRead(file) && configuration.MatchString(file) || slices.Contains(buildScripts, path.Base(file)) {
			all = append(all, f.readSettingsFile(file)...)
		} else if imageFile.MatchString(file) && !deploy.IsForDevelopment(file) {
			all = append(all, f.readImageFile(file)...)
		}
	}
	for _, inline := range f.deployment.Inline {
		for _, s := range parseSettings(inline.Name, inline.Text) {
			s.File, s.Line = inline.File, inline.Line+s.Line-1
			all = append(all, s)
		}
	}
	for _, c := range f.deployment.Commands {
		for _, s := range commandSettings(c) {
			if c.Stage == deploy.Run {
				s.source = inDeployment
				all = append(all, s)
			} else if c.Stage == deploy.Manual && c.Program() == "java" {
				all = append(all, Setting{File: s.File, Line: s.Line, key: s.key})
			}
		}
	}
	return all
}

func (f *Files) readSettingsFile(file string) []Setting {
	text, _ := f.Text(file) // one that is too large or binary holds no settings
	if path.Ext(file) == ".properties" {
		data, _ := f.tree.Text(file, MaxFileBytes) // with its comments, as one of them parts its documents
		text = string(data)
	}
	all := parseSettings(file, text)
	if ending := path.Ext(file); (ending == ".yml" || ending == ".yaml") && !deploy.IsForDevelopment(file) {
		all = append(all, containerSettings(file, text)...)
	}
	if profileFile.MatchString(path.Base(file)) && applicationFolder.MatchString(f.inModule(file)) {
		for i := range all {
			all[i].source = inApplicationFile
		}
	}
	return all
}

// readImageFile finds the variables of an image whose command is its base's. They only may be set.
func (f *Files) readImageFile(file string) (all []Setting) {
	if slices.ContainsFunc(f.deployment.Commands, func(c deploy.Command) bool { return c.File == file && c.Stage != deploy.Build }) {
		return nil
	}
	text, _ := f.Text(file) // the deployment names one that cannot be read
	for i, line := range strings.Split(text, "\n") {
		all = append(all, mentions(line, file, i+1)...)
	}
	return all
}

// commandSettings returns those in a command's arguments and variables.
func commandSettings(c deploy.Command) (all []Setting) {
	words := slices.Clone(c.Args)
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		words = append(append(words, name+"="+c.Env[name]), strings.Fields(c.Env[name])...)
	}
	for _, word := range words {
		if key, value, ok := strings.Cut(strings.TrimPrefix(word, "-D"), "="); ok {
			all = append(all, newSetting(c.File, c.Line, key, value))
		}
	}
	return withEmbedded(all)
}

// withEmbedded adds the settings in the values of others: Spring's JSON, and the options of an address, which only may be set.
func withEmbedded(settings []Setting) []Setting {
	for _, s := range settings {
		if s.key == "springapplicationjson" {
			documents, _ := parseYAML(s.File, s.Value) // Spring does not start if it is broken
			for _, inner := range slices.Concat(documents...) {
				inner.Line, inner.Profile = s.Line, s.Profile
				settings = append(settings, inner)
			}
		} else if strings.Contains(s.Value, ":") {
			for _, key := range parameter.FindAllString(s.Value, -1) {
				settings = append(settings, Setting{File: s.File, Line: s.Line, key: canonical(key)})
			}
		}
	}
	return settings
}

func newSetting(file string, line int, key, value string) Setting {
	profile := ""
	if rest, isQuarkus := strings.CutPrefix(strings.TrimPrefix(key, "."), "%"); isQuarkus {
		profile, key, _ = strings.Cut(rest, ".")
	}
	return Setting{File: file, Line: line, Value: value, Known: value != "" && !placeholder.MatchString(value), Profile: profile, key: canonical(key)}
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
		for _, s := range withEmbedded(document) {
			s.Profile, s.nested = cmp.Or(s.Profile, profile), own == nil && path.Ext(file) != ".properties"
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

func parseProperties(file, text string) (documents [][]Setting) {
	var document []Setting
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		first, line := i+1, lines[i]
		if documentBreak.MatchString(line) {
			documents, document = append(documents, document), nil
		}
		if !property.MatchString(line) {
			continue
		}
		for (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 && i+1 < len(lines) {
			i++
			line = line[:len(line)-1] + strings.TrimSpace(lines[i])
		}
		if match := property.FindStringSubmatch(line); match != nil {
			document = append(document, newSetting(file, first, match[1], strings.TrimSpace(strings.ReplaceAll(match[2], `\`, ""))))
		}
	}
	return append(documents, document)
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

// forDevelopers matches the name of a file, a folder or a service that serves developers.
var forDevelopers = regexp.MustCompile(`(?i)(^|[/._-])(dev|devel|development|local|override|tests?|ci|e2e|debug|docs|examples?|samples?)([/._-]|$)`)

// containerSettings returns those in the variables of Compose's services and Kubernetes' containers, whose command is often the image's own.
func containerSettings(file, text string) (all []Setting) {
	add := func(line int, name, value string) {
		for _, s := range commandSettings(deploy.Command{File: file, Line: line, Env: map[string]string{name: value}}) {
			s.source = inDeployment
			all = append(all, s)
		}
	}
	var visit func(at string, node *yaml.Node)
	visit = func(at string, node *yaml.Node) {
		isTable := strings.HasSuffix(at, "/containers/env") || path.Base(at) == "environment" && path.Dir(path.Dir(at)) == path.Join(file, "services")
		switch parts := node.Content; {
		case forDevelopers.MatchString(at):
		case node.Kind == yaml.ScalarNode && isTable:
			name, value, _ := strings.Cut(node.Value, "=")
			add(node.Line, name, value)
		case node.Kind != yaml.MappingNode:
			for _, child := range parts {
				visit(at, child)
			}
		case isTable && len(parts) == 4 && parts[0].Value == "name" && parts[2].Value == "value":
			add(parts[1].Line, parts[1].Value, parts[3].Value)
		default:
			for pair := range slices.Chunk(parts, 2) {
				if isTable {
					add(pair[0].Line, pair[0].Value, pair[1].Value)
				} else {
					visit(at+"/"+pair[0].Value, pair[1])
				}
			}
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var root yaml.Node
		if decoder.Decode(&root) != nil {
			return all
		}
		visit(file, &root)
	}
}
