package stig

import (
	"slices"
	"testing"

	"salve/internal/harness"
)

func TestRulesWaitForThoseThatTheyNeed(t *testing.T) {
	s := &scan{rules: []rule{
		{id: "retry"}, {id: "package"}, {id: "faillock"},
		{id: "timeout", requires: [][]string{{"keepalive"}}}, {id: "keepalive", requires: [][]string{{"timeout"}}},
		{id: "either", requires: [][]string{{"manual", "met"}}}, {id: "second", requires: [][]string{{"manual", "package"}}},
		{id: "chain", requires: [][]string{{"stuck"}}}, {id: "stuck", requires: [][]string{{"manual"}}},
		{id: "manual"}, {id: "met"},
	}}
	var items []harness.Item
	for i := range s.rules[:10] {
		s.rules[i].result, items = failed, append(items, harness.Item{ID: s.rules[i].id})
	}
	s.rules[10].result, items[9].Skip = passed, &harness.Failure{Cause: "no_fix"}
	link(s, map[string]fix{
		"retry":    {Script: `echo "password requisite pam_pwquality.so" >>/etc/pam.d/common-password`},
		"faillock": {Script: `echo "auth required pam_faillock.so" >>/etc/pam.d/common-auth`},
		"package":  {Script: `if ! rpm -q --quiet "libpwquality"; then dnf install -y "libpwquality" faillock; fi`},
	}, []string{"pam_faillock.so"}, items)

	needs := map[string]string{"retry": "package", "timeout": "keepalive", "keepalive": "timeout", "second": "package", "chain": "stuck", "stuck": "manual"}
	for _, item := range items[:9] {
		want := slices.DeleteFunc([]string{needs[item.ID]}, func(id string) bool { return id == "" })
		skipped, tied := item.ID == "chain" || item.ID == "stuck", item.ID == "timeout" || item.ID == "keepalive"
		if !slices.Equal(item.Needs, want) || (item.Skip != nil) != skipped || (item.Ties != nil) != tied {
			t.Errorf("got %+v", item)
		}
	}
}
