package ansible

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// A listing is the JSON that `ansible-inventory --list` prints, as do inventory scripts.
// Unlike an inventory file in JSON, it has its hosts and children in arrays.
var looksLikeListing = regexp.MustCompile(`(?s)\A\s*\{.*"(_meta"\s*:\s*\{|(hosts|children)"\s*:\s*\[)`)

type listedVariables map[string]json.RawMessage

type listedGroup struct {
	Hosts, Children []string
	Vars            listedVariables
	HostVars        map[string]listedVariables
}

// UnmarshalJSON also takes a group that is only an array of hosts.
func (g *listedGroup) UnmarshalJSON(data []byte) error {
	type fields listedGroup
	if data[0] == '[' {
		return json.Unmarshal(data, &g.Hosts)
	}
	return json.Unmarshal(data, (*fields)(g))
}

func (v *Inventory) readListing(text string) error {
	var groups map[string]listedGroup
	if err := json.Unmarshal([]byte(text), &groups); err != nil {
		// The error would quote the text, which may hold a password.
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("it is not JSON at byte %d; save only the standard output of `ansible-inventory --list`", syntax.Offset)
		}
		return errors.New("it is not what `ansible-inventory --list` prints: a group has arrays of hosts and children, and an object of vars")
	}
	hostVars := groups["_meta"].HostVars
	delete(groups, "_meta")
	// Hosts come in Ansible's order, which is that of a walk from the top.
	for queue := append([]string{all}, slices.Sorted(maps.Keys(groups))...); len(queue) > 0; {
		name := queue[0]
		g := groups[name]
		delete(groups, name)
		queue = append(slices.Clone(g.Children), queue[1:]...)
		maps.Copy(v.group(name).variables, v.listed(g.Vars))
		for _, child := range g.Children {
			v.addChild(name, child)
		}
		for _, host := range g.Hosts {
			v.addHost(name, host, v.listed(hostVars[host]))
		}
		if len(v.names) > MaxHosts || len(v.order) > MaxHosts {
			return errTooMany
		}
	}
	return nil
}

func (v *Inventory) listed(given listedVariables) Variables {
	found := Variables{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		// Text that a plugin supplied, and text from a vault, come wrapped in an object.
		var wrapped struct {
			Unsafe *string `json:"__ansible_unsafe"`
			Vault  *string `json:"__ansible_vault"`
		}
		var text string
		switch value := given[key]; {
		case value[0] == '"' && json.Unmarshal(value, &text) == nil:
			v.set(found, key, text)
		case value[0] == '{' && json.Unmarshal(value, &wrapped) == nil && wrapped.Unsafe != nil:
			v.set(found, key, *wrapped.Unsafe)
		case wrapped.Vault != nil:
			v.set(found, key, encrypted)
		case '0' <= value[0] && value[0] <= '9':
			v.set(found, key, string(value))
		}
	}
	return found
}
