package managers

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/pep508"
	"salve/internal/skill/deps/edit"
)

type span struct{ start, end int }

// A declaration is a place in a hand-kept file that asks for a package.
type declaration struct {
	name   string
	extras []string
	// whole is what removing it removes.
	whole, specifier span
	hashes           []span
}

// A document is a hand-kept file with its declarations.
type document struct {
	*edit.File
	path         string
	declarations []declaration
	// isList is set for a file that pip reads, and isScript for one with commands.
	isList, isScript bool
}

func (d *document) text(s span) string { return d.Text[s.start:s.end] }

const (
	namePattern = `[A-Za-z0-9][A-Za-z0-9._-]*`
	gap         = `(?:[ \t\x{A0}]|\\\n)*`
	clauses     = `(?:(?:[=~!<>]=+|[<>])` + gap + `[A-Za-z0-9.*+!_-]+(?:` + gap + `,` + gap + `)?)*`
	requirement = `(` + namePattern + `)` + gap + `(?:\[([^\]\n]*)\])?` + gap + `\(?(` + clauses + `)\)?`
	// continued is the rest of a logical line.
	continued = `(?:\\[ \t]*\n|[^\n])*`
)

var (
	requirementLine = regexp.MustCompile(`(?m)^(?:[ \t\x{A0}\x{FEFF}\x{200B}]|install_requires[ \t]*=)*` + requirement +
		`(?:[ \t]*(?:[;#]|--|\\[ \t]*\n)` + continued + `|[ \t]*$)(?:\n[ \t]+#.*)*`)
	requirementString = regexp.MustCompile(`^\s*` + requirement + `\s*(?:;|$)`)
	hashOption        = regexp.MustCompile(`--hash[ \t=]+\w+:\w+`)

	// token finds comments, table headers, keys and strings, in TOML or Python.
	token = regexp.MustCompile(`(?m)#.*|^[ \t]*\[+([^\]\n=,]+)\]+[ \t]*(?:#.*)?$|("` + namePattern + `"|'` + namePattern + `'|` + namePattern + `)[ \t]*=[ \t]*|` +
		`(?s:""".*?"""|'''.*?''')|"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'`)
	poetryTable = regexp.MustCompile(`^tool\.poetry\.(?:dev-|group\.[^.]+\.)?dependencies(?:\.(.+))?$`)
	listKey     = regexp.MustCompile(`(?i)dependencies$|require`)
	listTable   = regexp.MustCompile(`^(project\.optional-dependencies|dependency-groups)$`)
	comma       = regexp.MustCompile(`^[ \t]*,[ \t]*`)
)

func parse(name string, data []byte, isScript bool) *document {
	d := &document{File: edit.Open(data), path: name, isScript: isScript, isList: !isScript && !isManifest(name)}
	switch {
	case isScript:
		d.findArguments()
	case isManifest(name) && !strings.EqualFold(path.Ext(name), ".cfg"):
		d.findStrings()
	default:
		d.findLines()
	}
	return d
}

func isManifest(name string) bool {
	base := strings.ToLower(path.Base(name))
	return base == "pyproject.toml" || base == "setup.py" || base == "setup.cfg"
}

// declared reads a match of requirement, in a text that starts at offset.
func (d *document) declared(match []int, offset int) declaration {
	group := func(n int) span { return span{offset + match[2*n], offset + match[2*n+1]} }
	found := declaration{name: ecosystem.PyPI.Normalize(d.text(group(1))), specifier: group(3)}
	if match[4] >= 0 {
		if parsed, err := pep508.Parse("x[" + d.text(group(2)) + "]"); err == nil {
			found.extras = parsed.Extras
		}
	}
	return found
}

func (d *document) findLines() {
	for _, match := range requirementLine.FindAllStringSubmatchIndex(d.Text, -1) {
		found := d.declared(match, 0)
		if isManifest(d.path) && found.specifier.start == found.specifier.end {
			continue // any word of setup.cfg could look like a bare name
		}
		found.whole = span{match[2], match[1]}
		code, _, _ := strings.Cut(d.text(found.whole), "#")
		for _, hash := range hashOption.FindAllStringIndex(code, -1) {
			found.hashes = append(found.hashes, span{match[2] + hash[0], match[2] + hash[1]})
		}
		d.declarations = append(d.declarations, found)
	}
}

var (
	argument = regexp.MustCompile(`[\s"'](` + namePattern + `)(?:\[([^\]\n]*)\])?((?:(?:[=~!<>]=|[<>]) ?\d[A-Za-z0-9.*+!_-]*(?:, ?)?)+)`)
	// pinByVariable is as in "flask==${FLASK_VERSION}".
	pinByVariable = regexp.MustCompile(`[\s"'](` + namePattern + `)(?:\[[^\]\n]*\])?==["']?\$[{(]?(\w+)`)
)

// findArguments finds the words that give a package a version. The inventory has
// found the commands; this finds the bytes to change.
func (d *document) findArguments() {
	for _, match := range argument.FindAllStringSubmatchIndex(d.Text, -1) {
		// A Python script declares its dependencies in a comment.
		line := d.Text[strings.LastIndexByte(d.Text[:match[2]], '\n')+1 : match[2]]
		if path.Ext(d.path) == ".py" || !strings.HasPrefix(strings.TrimSpace(line), "#") {
			d.declarations = append(d.declarations, d.declared(match, 0))
		}
	}
	for _, use := range pinByVariable.FindAllStringSubmatch(d.Text, -1) {
		definition := regexp.MustCompile(`\b` + use[2] + `(?: *[:?]?= *|: +| +|:-)["']?(\d[\w.+!]*)`)
		for _, match := range definition.FindAllStringSubmatchIndex(d.Text, -1) {
			at := span{match[2], match[3]}
			if !slices.ContainsFunc(d.declarations, func(other declaration) bool { return other.specifier == at }) {
				d.declarations = append(d.declarations, declaration{name: ecosystem.PyPI.Normalize(use[1]), specifier: at})
			}
		}
	}
}

// findStrings reads pyproject.toml and setup.py.
func (d *document) findStrings() {
	var table, key, entry string
	var entryStart int
	for _, match := range token.FindAllStringSubmatchIndex(d.Text, -1) {
		content := span{max(match[6], match[8]), max(match[7], match[9])}
		poetry := poetryTable.FindStringSubmatch(table)
		switch {
		case match[2] >= 0:
			table = strings.NewReplacer(`"`, "", "'", "", " ", "").Replace(d.Text[match[2]:match[3]])
		case match[4] >= 0:
			key = strings.Trim(d.Text[match[4]:match[5]], `"'`)
			if before := strings.TrimRight(d.Text[:match[0]], " \t"); before == "" || strings.HasSuffix(before, "\n") {
				entry, entryStart = key, match[0]
			}
		case content.start < 0, table == "build-system":
		case poetry == nil:
			d.addString(content, listKey.MatchString(key) || listTable.MatchString(table))
		case poetry[1] != "":
			if key == "version" {
				d.declarations = append(d.declarations, declaration{name: ecosystem.PyPI.Normalize(poetry[1]), specifier: content})
			}
		case key == entry || key == "version":
			line, _, _ := strings.Cut(d.Text[match[1]:], "\n")
			d.declarations = append(d.declarations, declaration{
				name: ecosystem.PyPI.Normalize(entry), specifier: content, whole: span{entryStart, match[1] + len(line)},
			})
		}
	}
}

// addString takes a bare name only from a list of requirements.
func (d *document) addString(content span, listed bool) {
	match := requirementString.FindStringSubmatchIndex(d.text(content))
	if match == nil || !listed && match[6] == match[7] {
		return
	}
	found := d.declared(match, content.start)
	found.whole = span{content.start - 1, content.end + 1 + len(comma.FindString(d.Text[content.end+1:]))}
	d.declarations = append(d.declarations, found)
}

// rehash replaces a declaration's hashes, and keeps their layout.
func (d *document) rehash(found declaration, hashes []string) edit.Change {
	first, last := found.hashes[0], found.hashes[len(found.hashes)-1]
	before := d.Text[:first.start]
	separator := before[len(strings.TrimRight(before, " \t\\\n")):]
	if len(found.hashes) > 1 {
		separator = d.Text[first.end:found.hashes[1].start]
	}
	option := "--hash="
	if !strings.HasPrefix(d.text(first), option) {
		option = "--hash "
	}
	return edit.Change{Start: first.start, End: last.end, With: option + strings.Join(hashes, separator+option)}
}
