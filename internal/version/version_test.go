package version_test

import (
	"cmp"
	"errors"
	"strings"
	"testing"

	"salve/internal/lang/langtest"
	. "salve/internal/version"
	"salve/internal/vuln"
)

// Each ladder ascends, and "=" joins the spellings of one version.
var ladders = map[vuln.Ecosystem]string{
	langtest.PyPI: "0.8.3 0.8.3ubuntu7.5 0.8.4 1.0.dev1 1.0a1=1.0-ALPHA.1 1.0rc1=1.0c1 1=1.0.0=v1.0 1.0+cpu 1.0-final 1.0-release " +
		"1.0.post1=1.0-1 1.9 1.10 99999999999999999999999 1!0.1",
	langtest.NPM:      "0.9.0 1.0.0-alpha 1.0.0-alpha.2 1.0.0-alpha.10 1.0.0=v1.0.0=1.0.0+build 1.9.0 1.10.0",
	langtest.Cargo:    "0.0.0-0 0.1.0 0.1.1+zstd.1.5 1.0.0-rc.1 1.0.0",
	langtest.Go:       "v0.0.0-20200101000000-ffffffffffff v0.0.0-20210101000000-000000000000 v0.1.0=0.1.0 1.21.0-0 1.21beta1 go1.21rc2=1.21.0-rc.2 1.21=go1.21.0 v2.0.0+incompatible=2.0.0",
	langtest.RubyGems: "1.0.0.beta1 1.0.0.rc1 1=1.0.0 1.0.0.1 1.10",
	langtest.Maven:    "1.0-alpha-1 1.0-M1 1.0-RC1 1.0-SNAPSHOT 1=1.0.0=1.0.Final 1.0-sp1 1.0.1 1.10",
	"Rocky Linux:9":   "3.0~rc1-1.el9 3.0-2.el9=0:3.0-2.el9 3.0-10.el9 1:1.0-1.el9",
	"Debian:12":       "1.0~rc1-1 1.0-1 1.0-1+deb12u1 1:0.1-1",
}

func TestOrder(t *testing.T) {
	for eco, ladder := range ladders {
		rungs := map[string]int{}
		for i, rung := range strings.Fields(ladder) {
			for spelling := range strings.SplitSeq(rung, "=") {
				rungs[spelling] = i
			}
		}
		for a, i := range rungs {
			for b, j := range rungs {
				if got, err := Compare(eco, a, b); err != nil || got != cmp.Compare(i, j) {
					t.Errorf("%s: %s against %s gives %d, %v", eco, a, b, got, err)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, eco := range []vuln.Ecosystem{langtest.PyPI, langtest.NPM, langtest.Go, langtest.Cargo, langtest.RubyGems} {
		for _, text := range []string{"", " ", "latest", "v", ">=1.0", strings.Repeat("1", 257)} {
			if _, err := Compare(eco, "1.0.0", text); !errors.Is(err, ErrInvalid) {
				t.Errorf("%s %q: error is %v", eco, text, err)
			}
		}
	}
	if _, err := Compare("Nowhere", "1", "2"); !errors.Is(err, ErrUnknownEcosystem) {
		t.Errorf("error is %v", err)
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("1.0rc1.post2+cpu", "go1.21rc2")
	f.Add("1:0.8.3ubuntu7-1", "1.0-SNAPSHOT")
	f.Fuzz(func(t *testing.T, a, b string) {
		for eco := range ladders {
			if self, err := Compare(eco, a, a); err == nil && self != 0 {
				t.Errorf("%s: %q is not equal to itself", eco, a)
			}
			_, _ = Compare(eco, a, b)
		}
		forward, err := Compare(langtest.PyPI, a, b)
		if backward, _ := Compare(langtest.PyPI, b, a); err == nil && forward != -backward {
			t.Errorf("%q against %q gives %d, and the reverse %d", a, b, forward, backward)
		}
	})
}
