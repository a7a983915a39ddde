package maven

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"salve/internal/inventory/lockfile"
	"salve/internal/textfile"
)

// defaultJDK is assumed where none is installed.
const defaultJDK = "21"

var (
	releaseVersion = regexp.MustCompile(`(?m)^JAVA_VERSION="([^"]+)"`)
	leadingNumbers = regexp.MustCompile(`^\d+(\.\d+){0,2}`)
)

// systemProperties stands for those of Maven's JVM. The system is Linux wherever salve
// runs, since that is where most projects are deployed.
func systemProperties() map[string]string {
	jdk := defaultJDK
	if home := installedHome("JAVA_HOME", "java"); home != "" {
		text, _ := textfile.Read(filepath.Join(home, "release"), maxPOMBytes)
		if match := releaseVersion.FindSubmatch(text); match != nil {
			jdk = string(match[1])
		}
	}
	return map[string]string{"java.version": jdk, "os.name": "Linux", "os.arch": "amd64"}
}

// An activation decides which profiles apply.
type activation struct {
	// chosen is as [Arguments.Profiles].
	chosen       []string
	user, system map[string]string
	// exists is nil for a POM from a repository, which has no files around it.
	exists func(path string) bool
}

// active returns those of one POM's profiles that apply.
func (a activation) active(profiles []profile) []profile {
	var active, defaults []profile
	for _, p := range profiles {
		switch {
		case slices.Contains(a.chosen, "!"+p.id):
		case slices.Contains(a.chosen, p.id) || a.holds(p.conditions):
			active = append(active, p)
		case p.conditions.Text("activeByDefault") == "true":
			defaults = append(defaults, p)
		}
	}
	if len(active) == 0 {
		return defaults
	}
	return active
}

// holds reports whether an <activation> has a condition, and all of them are met.
func (a activation) holds(conditions *lockfile.Element) (holds bool) {
	for _, c := range conditions.List() {
		switch c.Name {
		case "jdk":
			holds = a.isJDK(c.Text())
		case "os":
			holds = a.isSystem(c)
		case "property":
			holds = a.hasProperty(c.Text("name"), c.Text("value"))
		case "file":
			holds = a.exists != nil && a.exists(cmp.Or(c.Text("exists"), c.Text("missing"))) == (c.Text("exists") != "")
		default:
			continue
		}
		if !holds {
			return false
		}
	}
	return holds
}

func (a activation) property(name string) string { return cmp.Or(a.user[name], a.system[name]) }

func (a activation) isJDK(wanted string) bool {
	jdk := a.property("java.version")
	if IsRange(wanted) {
		if strings.HasSuffix(wanted, ",") { // Maven takes "[9," too
			wanted += ")"
		}
		versions, err := ParseRange(wanted)
		return err == nil && versions.Holds(leadingNumbers.FindString(jdk))
	}
	prefix, negated := strings.CutPrefix(wanted, "!")
	return strings.HasPrefix(jdk, prefix) != negated
}

func (a activation) isSystem(wanted *lockfile.Element) bool {
	for _, field := range wanted.List() {
		value, negated := strings.CutPrefix(strings.ToLower(field.Text()), "!")
		matches := value == strings.ToLower(a.property("os."+field.Name))
		if field.Name == "family" {
			matches = value == "unix" || value == "linux"
		}
		if matches == negated {
			return false
		}
	}
	return len(wanted.List()) > 0
}

func (a activation) hasProperty(name, wanted string) bool {
	name, absent := strings.CutPrefix(name, "!")
	if wanted == "" {
		return name != "" && (a.property(name) == "") == absent
	}
	wanted, negated := strings.CutPrefix(wanted, "!")
	return (a.property(name) == wanted) != negated
}
