package stig

import (
	"reflect"
	"strings"
	"testing"
)

func TestReadResults(t *testing.T) {
	s, err := readResults(strings.NewReader(`<Benchmark xmlns="http://checklists.nist.gov/xccdf/1.2">
<Group id="xccdf_a_group_system"><Group id="xccdf_a_group_auditing"><Group id="xccdf_a_group_deep">
  <Rule id="xccdf_a_rule_one"><title>Rule
    one</title><ident>CCE-1</ident><requires idref="xccdf_a_rule_two"/><fix system="urn:xccdf:fix:script:sh" reboot="true"/></Rule>
  <Rule id="xccdf_a_rule_two"><fix system="urn:xccdf:fix:script:ansible" reboot="true"/></Rule>
</Group></Group></Group>
<TestResult><rule-result idref="xccdf_a_rule_two"><result>fail</result></rule-result></TestResult>
<TestResult>
  <rule-result idref="xccdf_a_rule_one" severity="high"><result>pass</result></rule-result>
  <rule-result idref="xccdf_a_rule_one" severity="high"><result>fail</result></rule-result>
  <rule-result idref="xccdf_a_rule_two"><result>pass</result></rule-result>
  <rule-result idref="xccdf_b_rule_two"><result>error</result></rule-result>
  <rule-result idref="xccdf_a_rule_off"><result>notselected</result></rule-result>
  <score maximum="4">1</score>
</TestResult></Benchmark>`))
	if err != nil {
		t.Fatal(err)
	}
	want := &scan{score: Score{Percent: 25, Passed: 1, Failed: 2}, rules: []rule{
		{
			id: "one", fullID: "xccdf_a_rule_one", title: "Rule one", severity: "high", category: "auditing",
			idents: []string{"CCE-1"}, requires: [][]string{{"two"}}, reboot: true, result: failed,
		},
		{id: "two", fullID: "xccdf_a_rule_two", category: "auditing", result: passed},
		{id: "xccdf_b_rule_two", fullID: "xccdf_b_rule_two", result: "error"},
	}}
	if !reflect.DeepEqual(s, want) {
		t.Errorf("got %+v, want %+v", s, want)
	}
	if _, err := readResults(strings.NewReader("<Benchmark/>")); err == nil {
		t.Error("results without a test were accepted")
	}
}
