// Package ansible reads Ansible's static inventories, as INI or YAML. It runs no
// script, plugin or template.
package ansible

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/textfile"
)

const (
	maxFileBytes = 64 << 20
	// MaxHosts is the most that an inventory may have, with its ranges written out.
	MaxHosts = 200_000

	all       = "all"
	ungrouped = "ungrouped"
)

// Variables hold only what salve could use: those of Ansible's own, as text.
type Variables map[string]string

// An Inventory is hosts and their groups.
type Inventory struct {
	// dir holds group_vars and host_vars.
	dir    string
	names  []string
	hosts  map[string]*member
	groups map[string]*group
	// order has the groups' names as they first appear.
	order []string
	// Skipped lists the files of variables that are encrypted.
	Skipped []string
}

type member struct {
	variables Variables
	groups    []string
}

type group struct {
	hosts, children, parents []string
	variables                Variables
	// filed are the variables from group_vars, once they have been read.
	filed Variables
}

// Read returns the inventory in a file.
func Read(path string) (*Inventory, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, errors.New("it is a folder; name one file, or join them with `ansible-inventory --list --yaml`")
	}
	content, err := textfile.Read(path, maxFileBytes)
	text := string(content)
	if err != nil {
		return nil, err
	}
	v := &Inventory{dir: filepath.Dir(path), hosts: map[string]*member{}, groups: map[string]*group{}}
	v.group(all)
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case strings.HasPrefix(text, "#!"), strings.HasPrefix(text, vaultHeader):
		err = errDynamic
	case extension == ".yml", extension == ".yaml", extension == ".json", extension != ".ini" && looksLikeYAML.MatchString(text):
		err = v.readYAML(text)
	default:
		err = v.readINI(text)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range v.order {
		if slices.Contains(v.ancestors(v.groups[name].parents), name) && name != all {
			return nil, fmt.Errorf("the group %s is its own child", name)
		}
	}
	for _, name := range v.names {
		if h := v.hosts[name]; !slices.ContainsFunc(h.groups, func(g string) bool { return g != all }) {
			v.group(ungrouped).hosts, h.groups = append(v.group(ungrouped).hosts, name), append(h.groups, ungrouped)
		}
	}
	return v, nil
}

var errDynamic = errors.New("salve runs no inventory script or plugin, and opens no vault; write the hosts out with `ansible-inventory --list --yaml`")

func (v *Inventory) group(name string) *group {
	if v.groups[name] == nil {
		v.groups[name], v.order = &group{variables: Variables{}}, append(v.order, name)
	}
	return v.groups[name]
}

func (v *Inventory) addChild(parent, child string) {
	p, c := v.group(parent), v.group(child)
	p.children, c.parents = append(p.children, child), append(c.parents, parent)
}

var (
	hostAndPort = regexp.MustCompile(`^((?:[^:\[\]]|\[[^\]]*\])+):(\d+)$`)
	hostRange   = regexp.MustCompile(`\[(\d*|[a-zA-Z]):(\d+|[a-zA-Z])(?::(\d+))?\]`)
)

// addHosts takes a name that may have ranges and a port, such as web[01:20]:2222.
func (v *Inventory) addHosts(groupName, pattern string, variables Variables) error {
	if match := hostAndPort.FindStringSubmatch(pattern); match != nil {
		pattern, variables["ansible_port"] = match[1], cmp.Or(variables["ansible_port"], match[2])
	}
	names, err := expand(pattern)
	g := v.group(groupName)
	for _, name := range names {
		if v.hosts[name] == nil {
			v.hosts[name], v.names = &member{variables: Variables{}}, append(v.names, name)
		}
		h := v.hosts[name]
		maps.Copy(h.variables, variables)
		if !slices.Contains(h.groups, groupName) {
			h.groups, g.hosts = append(h.groups, groupName), append(g.hosts, name)
		}
	}
	if len(v.names) > MaxHosts {
		return errTooMany
	}
	return err
}

var errTooMany = fmt.Errorf("there are more than %d hosts; split the inventory", MaxHosts)

func expand(pattern string) ([]string, error) {
	match := hostRange.FindStringSubmatch(pattern)
	if match == nil {
		return []string{pattern}, nil
	}
	head, tail, _ := strings.Cut(pattern, match[0])
	tails, err := expand(tail)
	if err != nil {
		return nil, err
	}
	first, firstErr := strconv.Atoi(cmp.Or(match[1], "0"))
	last, lastErr := strconv.Atoi(match[2])
	step, _ := strconv.Atoi(cmp.Or(match[3], "1"))
	format := "%d"
	switch {
	case firstErr != nil && lastErr != nil && len(match[1]+match[2]) == 2:
		first, last, format = int(match[1][0]), int(match[2][0]), "%c"
	case firstErr != nil || lastErr != nil:
		step = 0
	case len(match[1]) > 1 && match[1][0] == '0':
		format = "%0" + strconv.Itoa(len(match[1])) + "d"
	}
	if step == 0 || first > last {
		return nil, fmt.Errorf("%s is not a range, such as [01:20] or [a:f]", match[0])
	}
	if (last-first)/step >= MaxHosts/len(tails) {
		return nil, errTooMany
	}
	var names []string
	for i := range (last-first)/step + 1 {
		for _, rest := range tails {
			names = append(names, head+fmt.Sprintf(format, first+i*step)+rest)
		}
	}
	return names, nil
}

// ancestors returns the groups, and all those above them.
func (v *Inventory) ancestors(groups []string) []string {
	found := []string{all}
	for queue := slices.Clone(groups); len(queue) > 0; queue = queue[1:] {
		if !slices.Contains(found, queue[0]) {
			found, queue = append(found, queue[0]), append(queue, v.groups[queue[0]].parents...)
		}
	}
	return found
}
