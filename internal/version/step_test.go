package version_test

import (
	"testing"

	"salve/internal/lang/langtest"
	"salve/internal/vuln"
)

func TestIsMajor(t *testing.T) {
	for _, c := range []struct {
		eco      vuln.Ecosystem
		from, to string
		want     bool
	}{
		{langtest.PyPI, "1.26.6", "2.0", true},
		{langtest.PyPI, "0.9", "0.16.0", false},
		{langtest.PyPI, "2021.5.30", "2024.7.4", false},
		{langtest.Go, "0.0.0-20210226172049-e18ecbb05110", "0.38.0", false},
		{langtest.Go, "20.10.1+incompatible", "24.0.9+incompatible", true},
		{langtest.NPM, "0.21.1", "0.21.4", false},
		{langtest.NPM, "0.21.1", "0.28.0", true},
	} {
		if c.eco.Rules().IsMajor(c.from, c.to) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
