package host

import (
	"context"
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"salve/internal/lists"
)

// A configTest finds a configuration that a program would refuse at its next
// start, however well it runs now. configtests.yaml explains the fields.
type configTest struct {
	Name, Needs, Run string
	Units, Files     []string
	Always           bool
	ByLine           bool `yaml:"by_line"`
}

//go:embed configtests.yaml
var configTestsText []byte

var configTests = sync.OnceValue(func() (tests []configTest) {
	if err := yaml.Unmarshal(configTestsText, &tests); err != nil {
		panic(err)
	}
	return tests
})

func (t configTest) check() string { return "the configuration of " + t.Name }

// reads reports whether the file is part of what the test checks.
func (t configTest) reads(file string) bool {
	for ; len(file) > 1; file = path.Dir(file) {
		if matchesAny(t.Files, file) {
			return true
		}
	}
	return false
}

// configTestsOf returns the tests of the units and of the files.
func configTestsOf(units, files []string) []configTest {
	return slices.DeleteFunc(slices.Clone(configTests()), func(t configTest) bool {
		return !t.Always && !lists.Overlap(t.Units, units) && !slices.ContainsFunc(files, t.reads)
	})
}

// configScript takes three arguments for each test. For each that fails, it prints
// its number, the unit that is active and what it said, each ended by a zero byte.
const configScript = `n=-1
while [ $# -gt 0 ]; do
	needs=$1 units=$2 run=$3 n=$((n + 1)); shift 3
	[ -e "${needs:-/}" ] || continue
	active=
	for unit in $units; do
		[ -L "/run/systemd/units/invocation:$unit" ] || [ ! -d /run/systemd/units ] || continue
		if systemctl --quiet is-active -- "$unit" 2>/dev/null; then active=$unit; break; fi
	done
	[ -z "$units" ] || [ -n "$active" ] || continue
	said=$(timeout 60 sh -c "$run" 2>&1 </dev/null)
	case $? in 0 | 127) ;; *) printf '%s\0' "$n" "$active" "$said" ;; esac
done`

// testConfigs runs those of the tests that apply to the host.
func (h *Host) testConfigs(ctx context.Context, tests []configTest) ([]Problem, error) {
	if len(tests) == 0 {
		return nil, nil
	}
	var args []string
	for _, t := range tests {
		args = append(args, t.Needs, strings.Join(t.Units, " "), t.Run)
	}
	output, err := h.Output(ctx, Script(configScript, args...))
	if err != nil {
		return nil, fmt.Errorf("cannot test the configuration of %s: %w", h.name, err)
	}
	var problems []Problem
	for record := range slices.Chunk(strings.Split(output, "\x00"), 3) {
		var n int
		if _, err := fmt.Sscan(record[0], &n); err != nil || len(record) < 3 || n < 0 || n >= len(tests) {
			continue
		}
		test, unit, said := tests[n], record[1], record[2]
		if !test.ByLine {
			problems = append(problems, Problem{Check: test.check(), Detail: "is invalid: " + lastLines(said, 3), Unit: unit, kind: badConfig})
			continue
		}
		for line := range strings.Lines(said) {
			subject, detail, _ := strings.Cut(strings.TrimSpace(line), " ")
			problems = append(problems, Problem{Check: test.check() + ": " + subject, Detail: detail, kind: badConfig})
		}
	}
	return problems, nil
}
