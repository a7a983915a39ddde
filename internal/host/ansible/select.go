package ansible

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lists"
)

// Select returns the hosts that Ansible's patterns name: hosts, groups and globs,
// joined by commas or colons. "&group" keeps only its hosts, and "!group" leaves
// them out. A term that names nothing is an error, also after "!", since a
// mistyped exclusion would patch the hosts that it was to spare.
func (v *Inventory) Select(patterns ...string) ([]string, error) {
	var chosen []string
	var filters []func(string) bool
	included := false
	for _, term := range v.terms(patterns) {
		name := strings.TrimLeft(term, "!&")
		matched, err := v.match(name)
		if err != nil {
			return nil, err
		}
		if name == term {
			chosen, included = append(chosen, matched...), true
			continue
		}
		set := map[string]bool{}
		for _, host := range matched {
			set[host] = true
		}
		filters = append(filters, func(host string) bool { return set[host] == (term[0] == '!') })
	}
	if !included {
		chosen = slices.Clone(v.names)
	}
	chosen = slices.DeleteFunc(lists.Distinct(chosen), func(host string) bool {
		return slices.ContainsFunc(filters, func(drops func(string) bool) bool { return drops(host) })
	})
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no host is in %s", strings.Join(patterns, ","))
	}
	return chosen, nil
}

func (v *Inventory) terms(patterns []string) (terms []string) {
	for part := range strings.SplitSeq(strings.Join(patterns, ","), ",") {
		// An IPv6 address and a regular expression keep their colons.
		if name := strings.TrimLeft(part, "!& "); v.hosts[name] != nil || strings.HasPrefix(name, "~") {
			terms = append(terms, strings.TrimSpace(part))
		} else {
			terms = append(terms, strings.FieldsFunc(part, func(r rune) bool { return r == ':' || r == ' ' })...)
		}
	}
	return terms
}

func (v *Inventory) match(term string) ([]string, error) {
	fits := func(name string) bool {
		matched, _ := path.Match(term, name)
		return matched || term == name
	}
	if expression, ok := strings.CutPrefix(term, "~"); ok {
		compiled, err := regexp.Compile("^(?:" + expression + ")")
		if err != nil {
			return nil, fmt.Errorf("%q is not a regular expression", expression)
		}
		fits = compiled.MatchString
	}
	var hosts []string
	known := false
	for _, name := range v.order {
		if fits(name) {
			hosts, known = append(hosts, v.members(name)...), true
		}
	}
	for _, name := range v.names {
		if fits(name) {
			hosts, known = append(hosts, name), true
		}
	}
	if !known {
		return nil, fmt.Errorf("no host or group is named %q; the groups are %s", term, strings.Join(v.order[:min(len(v.order), 20)], ", "))
	}
	return hosts, nil
}

// members returns a group's hosts, and then its descendants'.
func (v *Inventory) members(name string) (hosts []string) {
	if name == all {
		return v.names
	}
	seen := map[string]bool{}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		if g := v.groups[queue[0]]; !seen[queue[0]] {
			seen[queue[0]] = true
			hosts, queue = append(hosts, g.hosts...), append(queue, g.children...)
		}
	}
	return hosts
}
