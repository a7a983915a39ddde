package depfiles

import (
	"regexp"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/vuln"
)

// An iniOption is a key of setup.cfg, with each line of its value.
type iniOption struct {
	section, key string
	values       []entry
}

func parseINI(text string) []iniOption {
	var options []iniOption
	section, number, keyIndent := "", 0, -1
	for line := range strings.Lines(text) {
		number++
		code, _ := cutComment(line)
		indent := len(code) - len(strings.TrimLeft(code, " \t"))
		switch code = strings.TrimSpace(code); {
		case code == "" || code[0] == ';':
			continue
		case keyIndent >= 0 && indent > keyIndent:
		case code[0] == '[':
			section, keyIndent = strings.ToLower(strings.Trim(code, "[] ")), -1
			continue
		default:
			end := strings.IndexAny(code+"=", "=:")
			options = append(options, iniOption{section: section, key: strings.ToLower(strings.TrimSpace(code[:end]))})
			code, keyIndent = strings.TrimSpace(code[min(end+1, len(code)):]), indent
		}
		if last := &options[len(options)-1]; code != "" {
			last.values = append(last.values, entry{number, code})
		}
	}
	return options
}

// markerStart tells a marker from the next requirement, after a semicolon.
var markerStart = regexp.MustCompile(`^\s*([("']|(python|sys|os|platform|implementation)[_.]\w+\s*([<>=!~]+\s*["']|in\b|not\b)|extra\b)`)

// readSetupCfg returns nil for a file that only configures tools.
func readSetupCfg(f lockfile.File) (*list, error) {
	if err := lockfile.CheckConflicts(f.Text); err != nil {
		return nil, err
	}
	l := &list{}
	var groups []group
	for _, o := range parseINI(string(f.Text)) {
		switch key := strings.ReplaceAll(o.key, "-", "_"); {
		case o.section == "metadata" && key == "name" && len(o.values) > 0:
			l.project = ecosystem.PyPI.Normalize(o.values[0].text)
		case o.section == "options" && key == "install_requires":
			groups = append(groups, l.fillGroup(f, group{}, o.values))
		case o.section == "options" && key == "tests_require":
			groups = append(groups, l.fillGroup(f, namedGroup("tests"), o.values))
		case o.section == "options.extras_require":
			groups = append(groups, l.fillGroup(f, namedGroup(o.key), o.values))
		}
	}
	if len(groups) == 0 {
		return nil, nil
	}
	l.addGroups(f, groups)
	return l, nil
}

func (l *list) fillGroup(f lockfile.File, g group, values []entry) group {
	for _, value := range values {
		if files, ok := strings.CutPrefix(value.text, "file:"); ok {
			for file := range strings.SplitSeq(files, ",") {
				at := vuln.Location{File: f.Path, Line: value.line}
				l.includes = append(l.includes, include{Location: at, target: strings.TrimSpace(file), dev: g.dev})
			}
			continue
		}
		// A value on one line may be a list with semicolons between its items.
		for i, part := range strings.Split(value.text, ";") {
			if i == 0 || !markerStart.MatchString(part) && strings.TrimSpace(part) != "" {
				g.entries = append(g.entries, entry{value.line, part})
			} else if last := &g.entries[len(g.entries)-1]; !strings.Contains(last.text, ";") {
				last.text += ";" + part
			}
		}
	}
	return g
}
