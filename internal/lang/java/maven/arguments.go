package maven

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Arguments are the options of a Maven command that change what it resolves.
type Arguments struct {
	Properties map[string]string
	// Profiles are ids. One that is turned off starts with "!".
	Profiles                 []string
	Settings, GlobalSettings string
}

var longOptions = map[string]string{"--define": "-D", "--activate-profiles": "-P", "--settings": "-s", "--global-settings": "-gs"}

// ParseArguments reads the words after "mvn", and passes over the other options.
func ParseArguments(words []string) Arguments {
	args := Arguments{Properties: map[string]string{}}
	for i := 0; i < len(words); i++ {
		option, value := words[i], ""
		if long, rest, _ := strings.Cut(option, "="); longOptions[long] != "" {
			option, value = longOptions[long], rest
		} else if strings.HasPrefix(option, "-D") || strings.HasPrefix(option, "-P") {
			option, value = option[:2], strings.TrimPrefix(option[2:], "=")
		} else if option != "-s" && option != "-gs" {
			continue
		}
		if value == "" && i+1 < len(words) {
			i++
			value = words[i]
		}
		switch option {
		case "-D":
			name, text, given := strings.Cut(value, "=")
			if !given {
				text = "true"
			}
			args.Properties[name] = text
		case "-P":
			for id := range strings.SplitSeq(value, ",") {
				if id = strings.TrimLeft(id, " +?"); strings.HasPrefix(id, "-") {
					id = "!" + id[1:]
				}
				args.Profiles = append(args.Profiles, id)
			}
		case "-s":
			args.Settings = value
		case "-gs":
			args.GlobalSettings = value
		}
	}
	return args
}

// With returns the options of a command that has a's, and then more's.
func (a Arguments) With(more Arguments) Arguments {
	properties := map[string]string{}
	maps.Copy(properties, a.Properties)
	maps.Copy(properties, more.Properties)
	return Arguments{properties, slices.Concat(a.Profiles, more.Profiles), cmp.Or(more.Settings, a.Settings), cmp.Or(more.GlobalSettings, a.GlobalSettings)}
}
