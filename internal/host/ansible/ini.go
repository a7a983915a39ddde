package ansible

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/shlex"
)

var sectionLine = regexp.MustCompile(`^\[([^:\]\s]+)(?::(\w+))?\]\s*(?:[#;].*)?$`)

func (v *Inventory) readINI(text string) error {
	name, kind := all, ""
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		var err error
		switch section := sectionLine.FindStringSubmatch(line); {
		case line == "", line[0] == '#', line[0] == ';':
		case section != nil:
			name, kind = section[1], strings.ToLower(section[2])
			if v.group(name); kind != "" && kind != "vars" && kind != "children" {
				err = errors.New("a section is [group], [group:vars] or [group:children]")
			}
		case kind == "vars":
			err = v.readGroupVariable(name, line)
		case kind == "children":
			v.addChild(name, strings.Fields(line)[0])
		default:
			err = v.readHostLine(name, line)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	return nil
}

// The errors quote no line, since it may hold a password.
func (v *Inventory) readGroupVariable(group, line string) error {
	key, value, found := strings.Cut(line, "=")
	if !found {
		return errors.New("a variable is written as key=value")
	}
	value = strings.TrimSpace(value)
	if len(value) > 1 && strings.ContainsAny(value[:1], `'"`) && value[len(value)-1] == value[0] {
		value = value[1 : len(value)-1]
	}
	v.set(v.group(group).variables, strings.TrimSpace(key), value)
	return nil
}

func (v *Inventory) readHostLine(group, line string) error {
	words, err := shlex.Split(line)
	if err != nil || len(words) == 0 {
		return errors.New("a quote is not closed")
	}
	if strings.HasSuffix(words[0], ":") || strings.Count(words[0], "[") != strings.Count(words[0], "]") {
		return errors.New("this is neither a host nor a [group]")
	}
	variables := Variables{}
	for _, word := range words[1:] {
		key, value, found := strings.Cut(word, "=")
		if !found {
			return errors.New("after the host's name, each variable is written as key=value")
		}
		v.set(variables, key, value)
	}
	return v.addHosts(group, words[0], variables)
}
