package usage

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"salve/internal/lang/java/checkout"
	"salve/internal/lang/java/maven"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/source"
	"salve/internal/vuln"
)

const settingsAreHere = "no setting from outside the repository says otherwise"

func (c *Checker) checkSetting(clause notes.Clause) reach.Check {
	var t tally
	settings := c.files.Settings(clause.Setting)
	for _, s := range settings {
		t.add(c.judgeSetting(clause, s, settings))
	}
	unset := clause.Setting + " is not set"
	if clause.Default != "" && passesSetting(clause, clause.Default) && !c.files.AlwaysApply(settings) {
		f := finding{outcome: reach.Shown, says: fmt.Sprintf("%s, and so is %s", unset, clause.Default)}
		if len(settings) > 0 {
			f.outcome, f.says = reach.Open, fmt.Sprintf("%s is %s unless %s:%d applies", clause.Setting, clause.Default, settings[0].File, settings[0].Line)
		}
		t.add(f)
	}
	if from := c.files.RemoteSettings(); from != nil && t.worst.outcome == reach.Refuted {
		t.add(finding{outcome: reach.Open, says: fmt.Sprintf("%s:%d takes settings from a server", from.File, from.Line)})
	}
	t.sites = nil
	return c.result(t, unset, settingsAreHere)
}

func (c *Checker) judgeSetting(clause notes.Clause, s checkout.Setting, all []checkout.Setting) finding {
	f := finding{outcome: reach.Open, path: placed(vuln.Evidence{File: s.File, Line: s.Line, Symbol: clause.Setting})}
	place := fmt.Sprintf("%s:%d", s.File, s.Line)
	switch {
	case !s.Known && (clause.HasTest() || s.Value == ""):
		f.says = place + " may set " + clause.Setting
	case clause.HasTest() && !passesSetting(clause, s.Value):
		f.outcome, f.says = reach.Refuted, fmt.Sprintf("%s gives %s another value", place, clause.Setting)
	case s.Profile != "" && !c.files.IsActive(s.Profile):
		f.says = fmt.Sprintf("%s sets %s for the profile %s", place, clause.Setting, s.Profile)
	case slices.ContainsFunc(all, func(other checkout.Setting) bool {
		return c.files.Overrides(other, s) && clause.HasTest() && !passesSetting(clause, other.Value)
	}):
		f.says = fmt.Sprintf("%s sets %s, but another setting may override that", place, clause.Setting)
	default:
		f.outcome, f.says = reach.Shown, fmt.Sprintf("%s sets %s", place, clause.Setting)
	}
	return f
}

var truthValues = map[string]string{"on": "true", "yes": "true", "1": "true", "off": "false", "no": "false", "0": "false"}

// passesSetting compares as Spring binds: in any case, and a list by its members.
func passesSetting(test notes.Clause, value string) bool {
	value, _ = unquoted(value)
	canonical := func(text string) string {
		return strings.ToLower(strings.ReplaceAll(strings.TrimSpace(text), "_", "-"))
	}
	has := func(wanted string) bool {
		wanted, _ = unquoted(wanted)
		return slices.ContainsFunc(append(strings.Split(value, ","), value), func(member string) bool {
			return canonical(member) == canonical(wanted) || truthValues[canonical(member)] == canonical(wanted) && wanted != ""
		})
	}
	switch {
	case test.Matches != "":
		return regexp.MustCompile(test.Matches).MatchString(value) // the note was validated
	case len(test.IsNot) > 0:
		return !slices.ContainsFunc(test.IsNot, has)
	}
	return len(test.Is) == 0 || slices.ContainsFunc(test.Is, has)
}

const onClassPath = "classpath:"

func (c *Checker) checkFile(clause notes.Clause) reach.Check {
	var t tally
	for _, pattern := range clause.File {
		name, inJars := strings.CutPrefix(pattern, onClassPath)
		if inJars {
			c.addJarFiles(clause, name, &t)
			name = "**/" + name
		}
		for _, file := range c.files.Matching(name) {
			f := finding{outcome: reach.Shown, says: "the project has " + file, path: placed(vuln.Evidence{File: file, Line: 1, Symbol: file})}
			if clause.Matches != "" {
				text, err := c.files.Text(file)
				at := regexp.MustCompile(clause.Matches).FindStringIndex(text) // the note was validated
				if err != nil {
					f.outcome, f.says = reach.Open, file+" could not be read"
				} else if at == nil {
					continue
				} else {
					f.path.Steps[0].Line += strings.Count(text[:at[0]], "\n")
					f.says = reach.Place(f.path.Steps[0]) + " has " + sought(clause.Matches)
				}
			}
			t.add(f)
		}
	}
	t.sites = nil
	nothing := "the project has no " + reach.List(clause.File)
	if clause.Matches != "" {
		nothing += " with " + sought(clause.Matches)
	}
	return c.result(t, nothing, settingsAreHere)
}

// sought describes a regular expression to a reader, by its longest literal.
func sought(pattern string) string {
	longest := ""
	parsed, _ := syntax.Parse(pattern, syntax.Perl) // the note was validated
	for todo := []*syntax.Regexp{parsed}; len(todo) > 0; todo = append(todo[1:], todo[0].Sub...) {
		if word := strings.Trim(string(todo[0].Rune), "<>/"); todo[0].Op == syntax.OpLiteral && len(word) > len(longest) {
			longest = word
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("what the note looks for (such as %q)", longest), ` (such as "")`)
}

func (c *Checker) addJarFiles(clause notes.Clause, pattern string, t *tally) {
	start := pattern[:strings.IndexAny(pattern+"*", "*?[{\\")]
	fits := func(name string) bool { return strings.HasPrefix(name, start) && source.Match(pattern, name) }
	for _, archive := range c.program.Archives {
		has := false
		for i := 0; i < len(archive.Classes) && !has; i++ {
			has = fits(archive.Classes[i].Member)
		}
		for i := 0; i < len(archive.Resources) && !has; i++ {
			has = fits(archive.Resources[i].Path)
		}
		if has && clause.Matches == "" {
			t.add(finding{outcome: reach.Shown, says: archive.Name + " is on the class path"})
		} else if has {
			t.add(finding{outcome: reach.Open, says: archive.Name + " has " + pattern})
		}
	}
}

var comparator = regexp.MustCompile(`^(<=|>=|<|>|=?)(\d[\w.+-]*)$`)

// InRange reports whether a version is in a range such as ">=5.3.0 <5.3.18 || <5.2.20", and whether that is one.
func InRange(version, versions string) (holds, valid bool) {
	for alternative := range strings.SplitSeq(versions, "||") {
		all := true
		for word := range strings.FieldsSeq(alternative) {
			match := comparator.FindStringSubmatch(word)
			if match == nil {
				return false, false
			}
			sign := [...]string{"<", "=", ">"}[max(-1, min(1, maven.Compare(version, match[2])))+1]
			all = all && (strings.Contains(match[1], sign) || match[1] == "" && sign == "=")
		}
		holds = holds || all
	}
	return holds, true
}

func checkRelease(pkg vuln.Package, versions string) reach.Check {
	switch holds, valid := InRange(pkg.Version, versions); {
	case !valid:
		return reach.Check{Outcome: reach.Open}
	case holds:
		return reach.Check{Outcome: reach.Shown}
	}
	return reach.Check{Says: fmt.Sprintf("the release is not %s", versions)}
}
