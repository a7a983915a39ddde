package pydist

import (
	"cmp"
	"iter"
	"strings"

	"salve/internal/lang/python/ecosystem"
)

// Identify returns the normalised name and the version that the text of METADATA or
// PKG-INFO gives. Either may be empty.
func Identify(text string) (name, version string) {
	headers := ParseHeaders(text)
	return ecosystem.PyPI.Normalize(cmp.Or(headers["name"]...)), cmp.Or(headers["version"]...)
}

// ParseHeaders reads the header block of METADATA or PKG-INFO. Keys are
// lowered. It is laxer than a mail parser, as old build tools were.
func ParseHeaders(text string) map[string][]string {
	headers := map[string][]string{}
	var key string
	var value strings.Builder
	flush := func() {
		if key != "" {
			headers[key] = append(headers[key], strings.TrimSpace(value.String()))
		}
		value.Reset()
	}
	for line := range strings.Lines(strings.TrimLeft(text, "\n")) {
		if line == "\n" {
			break
		}
		if line[0] != ' ' && line[0] != '\t' {
			flush()
			key, line, _ = strings.Cut(line, ":")
			key = strings.ToLower(strings.TrimSpace(key))
		}
		value.WriteString(strings.TrimSuffix(line, "\n"))
	}
	flush()
	return headers
}

// sections yields each line of a setuptools metadata file with the name of the
// "[section]" that it is in.
func sections(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		section := ""
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			switch {
			case line == "" || line[0] == '#' || line[0] == ';':
			case line[0] == '[' && line[len(line)-1] == ']':
				section = strings.TrimSpace(line[1 : len(line)-1])
			case !yield(section, line):
				return
			}
		}
	}
}

// parseRequiresTxt turns an egg's "[extra:marker]" sections into markers.
func parseRequiresTxt(text string) []string {
	var requires []string
	for section, line := range sections(text) {
		extra, marker, _ := strings.Cut(section, ":")
		switch {
		case extra != "" && marker != "":
			line += " ; (" + marker + `) and extra == "` + extra + `"`
		case extra != "":
			line += ` ; extra == "` + extra + `"`
		case marker != "":
			line += " ; " + marker
		}
		requires = append(requires, line)
	}
	return requires
}

func parseEntryPoints(text string) []EntryPoint {
	var points []EntryPoint
	for group, line := range sections(text) {
		if name, target, ok := strings.Cut(line, "="); ok {
			points = append(points, NewEntryPoint(group, name, target))
		}
	}
	return points
}

// NewEntryPoint reads a target such as "module:function [extra]".
func NewEntryPoint(group, name, target string) EntryPoint {
	target, _, _ = strings.Cut(target, "[")
	module, attr, _ := strings.Cut(target, ":")
	return EntryPoint{Group: group, Name: strings.TrimSpace(name), Module: strings.TrimSpace(module), Attr: strings.TrimSpace(attr)}
}
