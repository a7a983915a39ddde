//go:build integration

package managers

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"testing"
)

func TestRangesAgreeWithNPMs(t *testing.T) {
	var cases [][2]string
	specs := []string{"", "*", "1.0.0 - 1.2", "0.1 - 1.2.3", ">=0.1.2 <1.2.4", "^0.1 || ~2"}
	for _, operator := range []string{"", "=", "^", "~", ">", ">=", "<", "<=", ">= "} {
		for _, bound := range []string{"0", "0.0", "0.0.3", "0.1", "0.1.2", "0.x", "1", "1.2", "1.2.x", "1.2.3", "1.2.3-beta.1", "0.0.3-rc.1"} {
			specs = append(specs, operator+bound)
		}
	}
	for _, spec := range specs {
		for _, version := range []string{"0.0.3", "0.0.4", "0.1.2", "0.1.9", "0.2.0", "1.0.0", "1.2.2", "1.2.3", "1.2.4", "1.3.0", "2.0.0"} {
			cases = append(cases, [2]string{spec, version})
		}
	}
	const script = `const npm = require('fs').realpathSync(process.argv[1])
		const semver = require('module').createRequire(npm)('semver')
		console.log(JSON.stringify(JSON.parse(require('fs').readFileSync(0)).map(([spec, version]) => semver.satisfies(version, spec))))`
	npm, err := exec.LookPath("npm")
	if err != nil {
		t.Fatal(err)
	}
	input, _ := json.Marshal(cases)
	cmd := exec.Command("node", "-e", script, npm)
	cmd.Stdin = bytes.NewReader(input)
	out, err := cmd.CombinedOutput()
	var want []bool
	if err != nil || json.Unmarshal(out, &want) != nil || len(want) != len(cases) {
		t.Fatalf("%v: %s", err, out)
	}
	for i, c := range cases {
		if satisfies(c[0], c[1]) != want[i] {
			t.Errorf("for %s in %q, npm says %v", c[1], c[0], want[i])
		}
	}
}
