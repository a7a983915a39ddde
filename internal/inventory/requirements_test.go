package inventory_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestRequirementsFiles(t *testing.T) {
	runCases(t, []scanCase{
		{"spelling and false markers", files{"Requirements.TXT": `Some_Pkg.Name[a, b] == 1.0 ; python_version < "2"
six===1.9 # old
`}, []string{"six 1.9 Requirements.TXT:2", "some-pkg-name 1.0 Requirements.TXT:1"}},

		{"hashes and via", files{"requirements.in": "flask\n", "requirements.txt": `flask==1.0 \
    --hash=sha256:AA \
    --hash sha256:bb
    # via -r requirements.in
jinja2==2.10 \
    --hash=sha256:cc
    # via
    #   -c constraints.txt
    #   flask
markupsafe==1.0    # via jinja2, mako
`}, []string{
			"flask 1.0 requirements.txt:1 sha256:aa sha256:bb", "jinja2 2.10 requirements.txt:5 via flask sha256:cc",
			"markupsafe 1.0 requirements.txt:10 via flask>jinja2",
		}},

		{"includes, a cycle and constraints", files{
			"requirements/dev.txt":  "-r base.txt\n-c ../constraints.txt\npytest==5.0\nmock>=1\n",
			"requirements/base.txt": "--requirement=../shared/more.list\ndjango==2.0\n",
			"shared/more.list":      "-r ../requirements/base.txt\nsix==1.9\n",
			"constraints.txt":       "unused==1.0\nmock==3.0\n",
		}, []string{
			"django 2.0 requirements/base.txt:2", "mock 3.0 constraints.txt:2 dev",
			"pytest 5.0 requirements/dev.txt:3 dev", "six 1.9 shared/more.list:2",
		}},

		{"includes that fail", files{"requirements.txt": "-r ../outside.txt\n-r gone.txt\n-r https://u:secret@example.test/r.txt\nsix==1.9\n"},
			[]string{
				"six 1.9 requirements.txt:4", "?  requirements.txt:1 outside the project",
				"?  requirements.txt:2 does not exist", "?  requirements.txt:3 does not fetch",
			}},

		{"a range is never its floor", files{"requirements.txt": "a>=2.0\nb>=1,<2\nc==1.*\nd\ne==1.0\n"}, []string{
			"e 1.0 requirements.txt:5", "? a requirements.txt:1 pin it", "? b requirements.txt:2 pin it",
			"? c requirements.txt:3 pin it", "? d requirements.txt:4 pin it",
		}},

		{"entries with no release", files{"requirements.txt": `-e git+https://example.test/x.git#egg=Tool
lib @ https://example.test/lib.zip
-e .
./wheels/dep-1.0-py3-none-any.whl
env==${VERSION}
typo=1.0
pyyaml==5.3
`}, []string{
			"pyyaml 5.3 requirements.txt:7", "? tool requirements.txt:1 git URL", "? lib requirements.txt:2 a URL",
			"?  requirements.txt:3 folder of this project", "? dep requirements.txt:4 local archive",
			"? env requirements.txt:5 environment variable", "? typo requirements.txt:6 not a valid requirement",
		}},

		{"indexes lose their credentials", files{"requirements.txt": "a==1\n-i https://pypi.org/simple\n--extra-index-url https://u:${TOKEN}@corp.test/simple\n"},
			[]string{"a 1 requirements.txt:1 https://corp.test/simple"}},

		{"dev only when certain", files{
			"requirements.txt":               "a>=1\n-r requirements-lint.txt\n",
			"requirements-lint.txt":          "b==1\n",
			"dev-requirements.txt":           "a==1\nc==1  # via a\nd==1\n",
			"requirements-test-server.txt":   "e==1\n",
			"tests/requirements.txt":         "f==1\n",
			"services/docs/requirements.txt": "g==1\n",
		}, []string{
			"a 1 dev-requirements.txt:1", "b 1 requirements-lint.txt:1", "c 1 dev-requirements.txt:2 via a",
			"d 1 dev-requirements.txt:3 dev", "e 1 requirements-test-server.txt:1", "f 1 tests/requirements.txt:1 dev",
			"g 1 services/docs/requirements.txt:1",
		}},

		{"both sides of a merge conflict", files{"requirements.txt": "<<<<<<< HEAD\na==1\n=======\na==2\n>>>>>>> other\n"}, []string{
			"a 1 requirements.txt:2", "a 2 requirements.txt:4",
			"?  requirements.txt:1 merge", "?  requirements.txt:3 merge", "?  requirements.txt:5 merge",
		}},
	})
}

func pins(count int) files {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "package%d==1.%d\n    # via package%d\n", i, i, i/2)
	}
	return files{"requirements.txt": text.String()}
}

func TestWorkGrowsLinearly(t *testing.T) {
	allocations := func(count int) float64 {
		o := options{Dir: pins(count).write(t)}
		return testing.AllocsPerRun(1, func() { scan(t, o) })
	}
	if small, large := allocations(150), allocations(1500); large > 10.5*small {
		t.Errorf("150 pins take %.0f allocations, and 1,500 take %.0f", small, large)
	}
}

func BenchmarkScan(b *testing.B) {
	for _, count := range []int{150, 1500, 15000} {
		o := options{Dir: pins(count).write(b)}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				scan(b, o).Packages()
			}
		})
	}
}
