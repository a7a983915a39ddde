// Package ansible reads Ansible's static inventories, as INI or YAML, and the JSON
// of `ansible-inventory --list`. It runs no script, plugin or template.
package ansible

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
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
	// dirs may hold group_vars and host_vars.
	dirs   []string
	names  []string
	hosts  map[string]*member
	groups map[string]*group
	// order has the groups' names as they first appear.
	order []string
	// Warnings tell of variables that do not apply, as far as files have been read.
	Warnings []string
	warned   map[string]bool
	// reading is the path of the file in hand.
	reading string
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

// Read joins the inventories in some files and folders. Where they set the same
// variable, the later one counts.
func Read(paths ...string) (*Inventory, error) {
	v := &Inventory{hosts: map[string]*member{}, groups: map[string]*group{}, warned: map[string]bool{}}
	v.group(all)
	for _, path := range paths {
		if err := v.readSource(path); err != nil {
			return nil, sourceError(path, err)
		}
	}
	for _, name := range v.order {
		if slices.Contains(v.ancestors(v.groups[name].parents), name) && name != all {
			return nil, fmt.Errorf("the group %s is its own child", name)
		}
	}
	var loose []string
	for _, name := range v.names {
		// A host that one file leaves ungrouped may be in a group of another.
		h := v.hosts[name]
		if h.groups = slices.DeleteFunc(h.groups, func(g string) bool { return g == ungrouped }); !slices.ContainsFunc(h.groups, func(g string) bool { return g != all }) {
			loose, h.groups = append(loose, name), append(h.groups, ungrouped)
		}
	}
	if loose != nil || v.groups[ungrouped] != nil {
		v.group(ungrouped).hosts = loose
	}
	return v, nil
}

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
	for _, name := range names {
		v.addHost(groupName, name, variables)
	}
	if len(v.names) > MaxHosts {
		return errTooMany
	}
	return err
}

func (v *Inventory) addHost(groupName, name string, variables Variables) {
	if v.hosts[name] == nil {
		v.hosts[name], v.names = &member{variables: Variables{}}, append(v.names, name)
	}
	h, g := v.hosts[name], v.group(groupName)
	maps.Copy(h.variables, variables)
	if !slices.Contains(h.groups, groupName) {
		h.groups, g.hosts = append(h.groups, groupName), append(g.hosts, name)
	}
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
