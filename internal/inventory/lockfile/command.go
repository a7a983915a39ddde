package lockfile

import (
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/vuln"
)

// An Installer returns what a command installs by name. For a command of another
// ecosystem the result is empty.
type Installer func(deploy.Command) Result

// Arguments are a command's words, with the options told from the operands.
type Arguments struct {
	Operands []string
	// Options holds the values of each option. One that takes none has "".
	Options map[string][]string
}

// ParseArguments splits a command's words. valued names the options that take a
// value, separated by spaces.
func ParseArguments(words []string, valued string) Arguments {
	takesValue := strings.Fields(valued)
	parsed := Arguments{Options: map[string][]string{}}
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(words[i], "=")
		switch word := words[i]; {
		case len(word) < 2 || word[0] != '-':
			parsed.Operands = append(parsed.Operands, word)
			continue
		case word[1] != '-' && len(word) > 2 && slices.Contains(takesValue, word[:2]):
			name, value = word[:2], strings.TrimPrefix(word[2:], "=")
		case word[1] != '-' && len(word) > 2 && i+1 < len(words) && slices.Contains(takesValue, "-"+word[len(word)-1:]):
			// The last of several short options, as in "-Ur file".
			i++
			name, value = "-"+word[len(word)-1:], words[i]
		case !joined && i+1 < len(words) && slices.Contains(takesValue, name):
			i++
			value = words[i]
		}
		parsed.Options[name] = append(parsed.Options[name], value)
	}
	return parsed
}

// Values returns the values of an option under any of its names.
func (a Arguments) Values(names ...string) []string {
	var values []string
	for _, name := range names {
		values = append(values, a.Options[name]...)
	}
	return values
}

// After returns the operands that follow the first of these subcommands that the
// arguments start with. A subcommand may be several words.
func (a Arguments) After(subcommands ...string) (operands []string, found bool) {
	for _, subcommand := range subcommands {
		if words := strings.Fields(subcommand); len(a.Operands) >= len(words) && slices.Equal(a.Operands[:len(words)], words) {
			return a.Operands[len(words):], true
		}
	}
	return nil, false
}

// ByCommand is the [vuln.Package.Unmanaged] of what a command installs.
const ByCommand = "a command installs it"

// AddInstall records a package that a command names. version is empty where the
// command gives no exact one. Such a package is unchecked, unless it is only a
// developer's tool: those are taken at their newest release.
func (r *Result) AddInstall(c deploy.Command, eco vuln.Ecosystem, name, version string) {
	dev := c.Stage == deploy.Develop
	switch {
	case name == "" || strings.Contains(name, "$") && dev:
	case version != "" && !strings.Contains(name+version, "$"):
		r.Packages = append(r.Packages, vuln.Package{
			Ecosystem: eco, Name: eco.Normalize(name), Version: version, File: c.File, Line: c.Line, Dev: dev, Unmanaged: ByCommand,
		})
		if !dev {
			r.Unchecked = append(r.Unchecked, vuln.Unchecked{File: c.File, Line: c.Line,
				Why: "what the packages of this command depend on is unknown; install them from a lockfile"})
		}
	case !dev:
		r.Unchecked = append(r.Unchecked, vuln.Unchecked{File: c.File, Line: c.Line, Name: name,
			Why: "a command installs it with no exact version; pin it, or install it from a lockfile"})
	}
}
