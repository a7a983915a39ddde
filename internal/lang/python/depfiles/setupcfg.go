package depfiles

import (
	"regexp"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/lang/python/ecosystem"
	"salve/internal/lang/python/ini"
	"salve/internal/vuln"
)

// parseINI reads setup.cfg or tox.ini without its comments, and with its names in lower case.
func parseINI(text string) []ini.Option {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i], _ = cutComment(lines[i])
	}
	options, _ := ini.Options(strings.Join(lines, "\n")) // a bad line is some other tool's concern
	for i, o := range options {
		options[i].Section, options[i].Key = strings.ToLower(o.Section), strings.ToLower(o.Key)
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
		switch key := strings.ReplaceAll(o.Key, "-", "_"); {
		case o.Section == "metadata" && key == "name" && len(o.Values) > 0:
			l.project = ecosystem.PyPI.Normalize(o.Values[0].Text)
		case o.Section == "options" && key == "install_requires":
			groups = append(groups, l.fillGroup(f, group{}, o.Values))
		case o.Section == "options" && key == "tests_require":
			groups = append(groups, l.fillGroup(f, namedGroup("tests"), o.Values))
		case o.Section == "options.extras_require":
			groups = append(groups, l.fillGroup(f, namedGroup(o.Key), o.Values))
		}
	}
	if len(groups) == 0 {
		return nil, nil
	}
	l.addGroups(f, groups)
	return l, nil
}

func (l *list) fillGroup(f lockfile.File, g group, values []ini.Line) group {
	for _, value := range values {
		if files, ok := strings.CutPrefix(value.Text, "file:"); ok {
			for file := range strings.SplitSeq(files, ",") {
				at := vuln.Location{File: f.Path, Line: value.Number}
				l.includes = append(l.includes, include{Location: at, target: strings.TrimSpace(file), dev: g.dev})
			}
			continue
		}
		// A value on one line may be a list with semicolons between its items.
		for i, part := range strings.Split(value.Text, ";") {
			if i == 0 || !markerStart.MatchString(part) && strings.TrimSpace(part) != "" {
				g.entries = append(g.entries, entry{value.Number, part})
			} else if last := &g.entries[len(g.entries)-1]; !strings.Contains(last.text, ";") {
				last.text += ";" + part
			}
		}
	}
	return g
}
