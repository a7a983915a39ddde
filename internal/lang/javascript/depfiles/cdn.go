package depfiles

import (
	"bytes"
	"iter"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lists"
)

const fromCDN = "a page loads it from a CDN"

var (
	isScript = lockfile.Ending(".js", ".mjs", ".cjs")
	isModule = lockfile.Ending(".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx", "deno.json", "deno.jsonc", "import_map.json", "importmap.json", "import-map.json")
	isPage   = lockfile.Ending(strings.Fields(`.html .htm .xhtml .shtml .jinja .jinja2 .j2 .njk .hbs .handlebars .mustache .ejs .pug .jade .erb .haml .slim
		.twig .php .phtml .cshtml .razor .aspx .master .jsp .ftl .vm .vue .svelte .astro .tmpl .tpl .gohtml .templ .liquid .mako .pt .eex .heex .tera`)...)
	// mayBuildPages matches the code that names a page's scripts, as Dash and Rails do.
	mayBuildPages = lockfile.Ending(".py", ".rb", ".go", "mkdocs.yml")
)

func mayLoadScripts(file string) bool {
	return isPage(file) || isModule(file) || mayBuildPages(file)
}

// readAddresses finds the packages that a file loads by URL, or by Deno's "npm:" specifier.
func readAddresses(f lockfile.File) (lockfile.Result, error) {
	var result lockfile.Result
	// What a library's own bundle may load is that library's business.
	if isMinified(f.Path) {
		return result, nil
	}
	line, counted := 1, 0
	lineAt := func(offset int) int {
		line, counted = line+bytes.Count(f.Text[counted:offset], []byte("\n")), offset
		return line
	}
	for start, end := range tokens(f.Text, "//") {
		if s, ok := parseAddress(string(f.Text[start:end])); ok && isLoaded(f, start) {
			s.addTo(&result, f, lineAt(start), fromCDN)
		}
	}
	if !isModule(f.Path) {
		return result, nil
	}
	line, counted = 1, 0
	for start, end := range tokens(f.Text, "npm:") {
		match := packagePath.FindStringSubmatch(strings.TrimPrefix(string(f.Text[start+len("npm:"):end]), "/"))
		if match == nil || !denoImport.Match(f.Text[max(0, start-20):start]) && path.Ext(f.Path) != ".json" && path.Ext(f.Path) != ".jsonc" || !isLoaded(f, start) {
			continue
		}
		if lock, text := f.Nearest("deno.lock"); lock == "" || !bytes.Contains(text, []byte(`"`+match[1]+"@"+pin(match[2]))) {
			script{name: match[1], version: pin(match[2])}.addTo(&result, f, lineAt(start), byDeno)
		}
	}
	return result, nil
}

var denoImport = regexp.MustCompile(`\b(from|import)\s*\(?\s*["']$`)

// tokens yields the bounds of each run of an address's characters that starts with prefix.
func tokens(text []byte, prefix string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for end := 0; ; {
			start := bytes.Index(text[end:], []byte(prefix))
			if start < 0 {
				return
			}
			start += end
			length := bytes.IndexAny(text[start:], " \t\n\"'`<>()\\,;")
			if end = start + length; length < 0 {
				end = len(text)
			}
			if end-start < 500 && !yield(start, end) {
				return
			}
		}
	}
}

// isLoaded reports whether the address at an offset is a value, and not part of a
// comment, a link or prose.
func isLoaded(f lockfile.File, offset int) bool {
	const lookBack = 4096
	before := f.Text[max(0, offset-lookBack):offset]
	if comment := bytes.LastIndex(before, []byte("<!--")); comment >= 0 && !bytes.Contains(before[comment:], []byte("-->")) &&
		!bytes.HasPrefix(before[comment:], []byte("<!--[if")) {
		return false
	}
	line := string(bytes.TrimSpace(before[bytes.LastIndexByte(before, '\n')+1:]))
	if slices.ContainsFunc([]string{"//", "/*", "* ", "# ", "{#"}, func(mark string) bool { return strings.HasPrefix(line, mark) }) {
		return false
	}
	line = strings.TrimSpace(strings.TrimSuffix(strings.TrimSuffix(line, "https:"), "http:"))
	tag := line[strings.LastIndexByte(line, '<')+1:]
	return line == "-" || line != "" && strings.ContainsAny(line[len(line)-1:], "\"'`=") && !strings.HasPrefix(tag, "a ")
}

var (
	// packagePath matches "name@version/file", where the version and the file may be missing.
	packagePath = regexp.MustCompile(`^((?:@[\w.-]+/)?\w[\w.-]*)(?:@([^/]+))?(?:/|$)`)
	// mirrorPrefix matches what some CDNs put before a package's name.
	mirrorPrefix = regexp.MustCompile(`^(npm[/:]|v\d+/|stable/|pin/|\*)`)
	// npmMirrors serve any npm package at the top of their paths.
	npmMirrors = []string{"unpkg", "esm", "skypack", "jspm"}
	// versionedName matches a file's name such as "jquery-1.12.4.min.js".
	versionedName = regexp.MustCompile(`^(.+?)[-._]v?(\d+\.\d+\.\d+(?:-(?:alpha|beta|rc)[.\d]*\d)?)(?:[.-][a-z]+)*\.[cm]?js$`)
	buildWords    = regexp.MustCompile(`([.-](min|slim|bundle|umd|esm|global|prod|production|development|all|full|pack|custom|v\d+))*\.[cm]?js$`)
)

// parseAddress returns the library that a URL serves, if it is a script of one.
func parseAddress(address string) (script, bool) {
	if !strings.Contains(address, "@") && !strings.Contains(address, "js") && !strings.Contains(address, "/npm") &&
		!slices.ContainsFunc(npmMirrors, func(name string) bool { return strings.Contains(address, name) }) {
		return script{}, false
	}
	parsed, err := url.Parse(address)
	if err != nil || !strings.Contains(parsed.Host, ".") || isNoScript(parsed.Path) || strings.Contains(parsed.Path, "/blob/") {
		return script{}, false
	}
	file := strings.TrimPrefix(parsed.Path, "/")
	labels := strings.Split(parsed.Hostname(), ".")
	isCDN := strings.Contains(parsed.Host, "cdn") || lists.Overlap(labels, npmMirrors)
	if match := packagePath.FindStringSubmatch(mirrorPrefix.ReplaceAllString(file, "")); match != nil && labels[0] != "deno" {
		// Without "@version", only the host or the prefix shows that the path starts with a package.
		isMirror := slices.Contains(npmMirrors, labels[len(labels)-2]) || isCDN && strings.HasPrefix(file, "npm/")
		if isMirror || match[2] != "" && (isCDN || isScript(file) || strings.HasPrefix(file, "npm/")) {
			return script{name: match[1], version: pin(match[2])}, true
		}
	}
	if !isScript(file) {
		return script{}, false
	}
	return parseLibraryPath(strings.Split(file, "/"))
}

var isNoScript = lockfile.Ending(strings.Fields(".css .json .map .png .svg .jpg .gif .ico .woff .woff2 .ttf .html .md .wasm .csv .tgz")...)

// parseLibraryPath reads the layouts of the CDNs that have their own names for
// libraries: "libs/name/1.2.3/file.js", "1.2.3/name.js" and "name-1.2.3.js".
func parseLibraryPath(parts []string) (script, bool) {
	base := parts[len(parts)-1]
	stem, version, folder := buildWords.ReplaceAllString(base, ""), "", ""
	if match := versionedName.FindStringSubmatch(base); match != nil {
		stem, version = match[1], match[2]
	}
	inCatalog := false
	for i, part := range parts[:len(parts)-1] {
		if name, tag, tagged := strings.Cut(part, "@"); tagged && pin(tag) != "" {
			folder, version = name, pin(tag)
		} else if pin(part) != "" {
			if version = pin(part); i > 0 {
				folder, inCatalog = parts[i-1], i > 1 && parts[i-2] == "libs"
			}
		}
	}
	for _, name := range []string{folder, stem} {
		if known, ok := libraries[libraryKey(name)]; ok && (name == folder || !inCatalog) {
			return script{name: known, version: version}, true
		}
	}
	if inCatalog {
		return script{name: libraryName(folder), version: version, guessed: true}, true
	}
	// A script with no version at all is a service's, such as a payment form.
	return script{name: strings.ToLower(stem), version: version, guessed: true}, version != "" && libraryKey(stem) != ""
}
