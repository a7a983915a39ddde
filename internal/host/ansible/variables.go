package ansible

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/shlex"

	"salve/internal/host"
	"salve/internal/textfile"
)

const (
	vaultHeader = "$ANSIBLE_VAULT"
	// encrypted stands for a value from a vault. Like any template, it is refused if it is needed.
	encrypted = "{{ vault }}"
)

// kept gives the variables that salve reads, by each of their names. No password is among them.
var kept = map[string]string{
	"ansible_host": "ansible_host", "ansible_ssh_host": "ansible_host",
	"ansible_port": "ansible_port", "ansible_ssh_port": "ansible_port",
	"ansible_user": "ansible_user", "ansible_ssh_user": "ansible_user",
	"ansible_private_key_file": "ansible_private_key_file", "ansible_ssh_private_key_file": "ansible_private_key_file",
	"ansible_ssh_common_args": "ansible_ssh_common_args", "ansible_ssh_extra_args": "ansible_ssh_extra_args",
	"ansible_connection": "ansible_connection", "ansible_group_priority": "ansible_group_priority",
}

var separators = strings.NewReplacer(" ", "", "\t", "", "\u00a0", "", "_", "", "-", "")

// skeleton is the same for keys that differ only in letter case or in spacing.
func skeleton(key string) string { return separators.Replace(strings.ToLower(key)) }

var keptBySkeleton = func() map[string]string {
	keys := map[string]string{}
	for key := range kept {
		keys[skeleton(key)] = key
	}
	return keys
}()

// set keeps a variable that salve reads. Ansible would not take a near miss for one
// either, but whoever wrote it expects it to choose the address or the user.
func (v *Inventory) set(into Variables, key, value string) {
	if name := kept[key]; name != "" {
		into[name] = value
	} else if meant := keptBySkeleton[skeleton(key)]; meant != "" {
		v.warn(fmt.Sprintf("%s: the key %q is ignored; did you mean %s?", v.reading, key, meant))
	}
}

func (v *Inventory) warn(text string) {
	if !v.warned[text] {
		v.warned[text], v.Warnings = true, append(v.Warnings, text)
	}
}

// Route returns the way to one of the inventory's hosts.
func (v *Inventory) Route(name string) (host.Route, error) {
	found, err := v.variablesOf(name)
	if err != nil {
		return host.Route{}, err
	}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		if strings.Contains(found[key], "{{") {
			return host.Route{}, fmt.Errorf("%s: %s is a template or is encrypted; give its value, or set it in ssh's configuration", name, key)
		}
	}
	if how := found["ansible_connection"]; !slices.Contains([]string{"", "ssh", "smart", "paramiko", "ansible.builtin.ssh"}, how) {
		return host.Route{}, fmt.Errorf("%s is reached by %.40q, and salve has only ssh; leave it out with '!%[1]s'", name, how)
	}
	route := host.Route{Address: found["ansible_host"], User: found["ansible_user"], Port: found["ansible_port"], KeyFile: found["ansible_private_key_file"]}
	if route.KeyFile != "" && !strings.HasPrefix(route.KeyFile, "~") {
		if route.KeyFile, err = filepath.Abs(route.KeyFile); err != nil {
			return route, err
		}
	}
	if route.Options, err = shlex.Split(found["ansible_ssh_common_args"] + " " + found["ansible_ssh_extra_args"]); err != nil {
		return route, fmt.Errorf("%s: a quote in its arguments for ssh is not closed", name)
	}
	if err := route.Check(); err != nil {
		return route, fmt.Errorf("%s: %w", name, err)
	}
	return route, nil
}

// variablesOf follows Ansible's precedence, the weakest first: the groups in the
// inventory, the groups in group_vars, the host in the inventory, and host_vars.
func (v *Inventory) variablesOf(name string) (Variables, error) {
	groups := v.ancestors(v.hosts[name].groups)
	priority := func(g string) int {
		n, _ := strconv.Atoi(cmp.Or(v.groups[g].variables["ansible_group_priority"], "1"))
		return n
	}
	depths := map[string]int{}
	slices.SortFunc(groups, func(a, b string) int {
		return cmp.Or(cmp.Compare(v.depth(a, depths), v.depth(b, depths)), cmp.Compare(priority(a), priority(b)), cmp.Compare(a, b))
	})
	found := Variables{}
	for _, g := range groups {
		maps.Copy(found, v.groups[g].variables)
	}
	for _, g := range groups {
		if v.groups[g].filed == nil {
			var err error
			if v.groups[g].filed, err = v.readVariables("group_vars", g); err != nil {
				return nil, err
			}
		}
		maps.Copy(found, v.groups[g].filed)
	}
	maps.Copy(found, v.hosts[name].variables)
	filed, err := v.readVariables("host_vars", name)
	maps.Copy(found, filed)
	return found, err
}

func (v *Inventory) depth(name string, known map[string]int) int {
	if name != all && known[name] == 0 {
		known[name] = 1
		for _, parent := range v.groups[name].parents {
			known[name] = max(known[name], v.depth(parent, known)+1)
		}
	}
	return known[name]
}

var variableExtensions = []string{"", ".yml", ".yaml", ".json"}

// readVariables reads those of a host or a group, beside each of the inventories.
func (v *Inventory) readVariables(folder, name string) (Variables, error) {
	found := Variables{}
	if !filepath.IsLocal(name) {
		return found, nil
	}
	for _, dir := range v.dirs {
		if err := v.readVariablesAt(filepath.Join(dir, folder, name), found); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// readVariablesAt reads the file with that stem, or all those in the folder.
func (v *Inventory) readVariablesAt(stem string, found Variables) error {
	for _, extension := range variableExtensions {
		root, err := filepath.EvalSymlinks(stem + extension)
		if errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			wanted := path == root || slices.Contains(variableExtensions, filepath.Ext(path)) && !strings.HasSuffix(path, "~")
			if err != nil || entry.IsDir() || !wanted {
				return err
			}
			return v.readVariableFile(path, found)
		})
	}
	return nil
}

func (v *Inventory) readVariableFile(path string, into Variables) error {
	content, err := textfile.Read(path, maxFileBytes)
	text := string(content)
	if err != nil {
		return err
	}
	if strings.HasPrefix(text, vaultHeader) {
		v.warn(path + " is encrypted, so its variables do not apply")
		return nil
	}
	root, err := parseYAML(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	v.reading = path
	maps.Copy(into, (&yamlReader{Inventory: v}).variables(root))
	return nil
}
