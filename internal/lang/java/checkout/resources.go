package checkout

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/java/jar"
	"salve/internal/lists"
	"salve/internal/textfile"
)

var (
	// configuration matches the files that a program may be started with, wherever they lie.
	configuration = regexp.MustCompile(`(?i)\.(xml|properties|ya?ml|conf|cfg|ini|config|env|toml|factories|imports|tld|jsp[xf]?|tagx?|xhtml)$|(^|/)(META|WEB)-INF/`)
	// forTools matches those that only a build, a linter or an editor reads.
	forTools     = regexp.MustCompile(`(?i)(^|/)(gradle\.properties|[^/]*\.versions\.toml|salve\.toml|[^/]*(checkstyle|spotbugs|findbugs|pmd|suppressions|-lock)[^/]*\.(xml|ya?ml))$`)
	wildcardName = regexp.MustCompile(`[a-z]\w*(\.\w+)+\.\*`)
)

// MayBeRead reports whether a file that is no code may be opened by the analysis.
func (f *Files) MayBeRead(file string) bool {
	return configuration.MatchString(file) || (strings.Contains("/"+file, "/src/") || f.isDeclared(file)) && jar.MayNameCode(file) || slices.Contains(buildScripts, path.Base(file))
}

// Resources returns the names in the project's resources, templates and settings, and in the commands that start it.
func (f *Files) Resources() []jar.Resource { return f.resources() }

// HasWord reports whether a resource, a template or a command has an identifier.
func (f *Files) HasWord(word string) bool {
	f.resources()
	return f.words[word]
}

// AddWords adds those of a string in the project's code to what [Files.HasWord] knows.
func (f *Files) AddWords(words []string) {
	for _, word := range words {
		for part := range strings.SplitSeq(word, ".") {
			f.words[part] = true
		}
	}
}

func (f *Files) readResources() (all []jar.Resource) {
	for _, file := range f.Others {
		isScript, isShipped := slices.Contains(buildScripts, path.Base(file)), strings.Contains("/"+file, "/src/main/") || f.isDeclared(file)
		if !f.MayBeRead(file) || !isScript && !isShipped && forTools.MatchString(file) || f.isForDevelopment(file) {
			continue
		}
		text, err := f.Text(file)
		if isScript {
			all = append(all, jar.Resource{Path: file, Words: startedClasses(text)})
			continue
		} else if errors.Is(err, textfile.ErrEncoding) { // it may be binary
			data, _ := f.tree.Bytes(file, maxTextBytes)
			text = string(data)
		} else if err != nil && isShipped && configuration.MatchString(file) {
			f.unread = append(f.unread, gapAt(file, 1, "%s could not be read (%v)", file, err))
		}
		r := jar.NewResource(file, []byte(text))
		// A page may import a whole package.
		if strings.Contains(path.Ext(file), "jsp") {
			words := r.Words
			for _, pkg := range lists.Set(wildcardName.FindAllString(text, -1)) {
				r.Words = append(r.Words, lists.Map(words, func(word string) string { return strings.TrimSuffix(pkg, "*") + word })...)
			}
		}
		all = append(all, r)
	}
	for _, c := range f.deployment.Commands {
		if c.Stage == deploy.Run {
			words := jar.Words(strings.ReplaceAll(" "+strings.Join(c.Args, " "), " -D", " "))
			for _, value := range c.Env {
				value = strings.ReplaceAll(" "+value, " -D", " ")
				words = append(words, jar.Words(value)...)
			}
			all = append(all, jar.Resource{Path: c.File, Words: lists.Set(words)})
		}
	}
	for _, inline := range f.deployment.Inline {
		all = append(all, jar.NewResource(inline.File, []byte(inline.Text)))
	}
	for _, r := range all {
		f.AddWords(r.Words)
	}
	return all
}

var buildsWar = regexp.MustCompile(`<packaging>\s*[we]ar\s*<|(id|plugin)\W{1,4}[we]ar['"]|(?m)(^|[{;])\s*[we]ar\s*($|[};])`)

// IsWebArchive reports whether the build makes something that a container runs.
func (f *Files) IsWebArchive() bool {
	return f.anyBuildScript(buildsWar.MatchString) || slices.ContainsFunc(f.Others, func(file string) bool { return strings.HasSuffix(file, "WEB-INF/web.xml") })
}

// BuildSays reports whether a build script or a version catalog has a text.
func (f *Files) BuildSays(word string) bool {
	return f.anyBuildScript(func(text string) bool { return strings.Contains(text, word) })
}

func (f *Files) anyBuildScript(has func(text string) bool) bool {
	return slices.ContainsFunc(f.Others, func(file string) bool {
		if !slices.Contains(buildScripts, path.Base(file)) && !strings.HasSuffix(file, ".versions.toml") {
			return false
		}
		text, _ := f.Text(file) // the inventory names one that cannot be read
		return has(text)
	})
}
