package stig

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/host"
)

var (
	// pamModule matches a module's name, or that of its settings.
	pamModule       = regexp.MustCompile(`\bpam_(\w+)\.so\b|/etc/security/(\w+)\.conf\b`)
	packagesToAdd   = regexp.MustCompile(command(`(?:dnf|yum|apt-get|apt|zypper)\s+(?:\S+\s+)*?install`) + `.*`)
	packageNamePart = regexp.MustCompile(`[a-z0-9]+`)
)

const modulesScript = `ls /lib*/security /lib/*/security /usr/lib*/security /usr/lib/*/security 2>/dev/null; exit 0`

// linkNeeds makes each item wait for the failing rules that it needs: those that the
// content says it requires, and those that install a PAM module which its fix names or configures.
// Rules that need each other are tied.
func (t *target) linkNeeds(ctx context.Context, s *scan, items []harness.Item) error {
	modules, err := t.Output(ctx, host.Script(modulesScript))
	if err != nil {
		return err
	}
	fixes := map[string]fix{}
	for _, r := range s.rules {
		if r.result == failed {
			if fixes[r.id], err = t.fixOf(ctx, r); err != nil {
				return err
			}
		}
	}
	link(s, fixes, strings.Fields(modules), items)
	return nil
}

// link takes the fixes of the failing rules, and the PAM modules that the host has.
func link(s *scan, fixes map[string]fix, modules []string, items []harness.Item) {
	planned := map[string]*harness.Item{}
	for i := range items {
		planned[items[i].ID] = &items[i]
	}
	for id, item := range planned {
		if item.Skip != nil {
			continue
		}
		for _, choice := range slices.Concat(s.find(id).requires, installers(s, fixes, modules, id)) {
			if slices.ContainsFunc(choice, func(other string) bool { return s.find(other).result == passed }) {
				continue
			}
			failing := slices.DeleteFunc(slices.Clone(choice), func(other string) bool { return s.find(other).result != failed })
			if len(failing) == 0 {
				continue
			}
			needed := failing[max(0, slices.IndexFunc(failing, func(other string) bool { return planned[other] != nil && planned[other].Skip == nil }))]
			item.Needs = append(item.Needs, needed)
		}
	}
	// What is known now goes in the plan.
	for again := true; again; {
		again = false
		for i, item := range items {
			lacking := slices.IndexFunc(item.Needs, func(id string) bool { return planned[id] == nil || planned[id].Skip != nil })
			if item.Skip == nil && lacking >= 0 {
				items[i].Skip, again = &harness.Failure{Outcome: harness.NotAttempted, Cause: "needs", Detail: "it needs " + item.Needs[lacking] + ", which is left out"}, true
			}
		}
	}
	for id, item := range planned {
		for _, needed := range item.Needs {
			if leadsTo(planned, needed, id, map[string]bool{}) {
				item.Ties = append(item.Ties, id, needed)
			}
		}
	}
}

// installers returns, for each PAM module that a rule's fix names and the host lacks,
// the other rules that install a package of its name.
func installers(s *scan, fixes map[string]fix, modules []string, id string) (choices [][]string) {
	for _, match := range pamModule.FindAllStringSubmatch(fixes[id].code(), -1) {
		name := match[1] + match[2]
		if slices.Contains(modules, "pam_"+name+".so") {
			continue
		}
		modules = append(slices.Clip(modules), "pam_"+name+".so")
		var choice []string
		for _, r := range s.rules {
			installed := strings.Join(packagesToAdd.FindAllString(fixes[r.id].code(), -1), " ")
			if parts := packageNamePart.FindAllString(installed, -1); r.id != id && (slices.Contains(parts, name) || slices.Contains(parts, "lib"+name)) {
				choice = append(choice, r.id)
			}
		}
		choices = append(choices, choice)
	}
	return choices
}

func leadsTo(planned map[string]*harness.Item, from, to string, seen map[string]bool) bool {
	if from == to || seen[from] || planned[from] == nil {
		return from == to
	}
	seen[from] = true
	return slices.ContainsFunc(planned[from].Needs, func(next string) bool { return leadsTo(planned, next, to, seen) })
}
