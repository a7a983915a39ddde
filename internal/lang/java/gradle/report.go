package gradle

import (
	"regexp"
	"strings"
)

var (
	reportProject       = regexp.MustCompile(`^(?:Root project|Project '(:[^']*)')`)
	reportConfiguration = regexp.MustCompile(`^(\w+)(?: - .*| \(n\))?$`)
	reportLine          = regexp.MustCompile(`^[ |]*[+\\]--- ([\w.-]+:[\w.-]+)(?::(.*?))?(?: -> (\S+))?(?: \(\*\))?$`)
)

// A Reported is a release in the output of `gradle dependencies`.
type Reported struct{ Project, Configuration, Name, Version string }

// ParseReport returns the releases that Gradle resolved, with repeats.
func ParseReport(output string) (all []Reported) {
	var at Reported
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, " \r\n")
		if match := reportProject.FindStringSubmatch(line); match != nil {
			at.Project = ":" + strings.TrimPrefix(match[1], ":")
		} else if match := reportConfiguration.FindStringSubmatch(line); match != nil {
			at.Configuration = match[1]
		} else if match := reportLine.FindStringSubmatch(line); match != nil {
			if at.Name, at.Version = match[1], match[2]; match[3] != "" {
				at.Version = match[3]
			}
			if i := strings.LastIndex(match[3], ":"); i >= 0 {
				at.Name, at.Version = match[3][:i], match[3][i+1:]
			}
			// A constraint, a failure and what was not resolved each end in a word of their own.
			if at.Version != "" && !strings.Contains(at.Version, " ") {
				all = append(all, at)
			}
		}
	}
	return all
}
