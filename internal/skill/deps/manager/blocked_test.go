package manager

import (
	"testing"

	"salve/internal/vuln"
)

func TestIsMajor(t *testing.T) {
	for _, c := range []struct {
		eco      vuln.Ecosystem
		from, to string
		want     bool
	}{
		{vuln.PyPI, "1.26.6", "2.0", true},
		{vuln.PyPI, "0.9", "0.16.0", false},
		{vuln.PyPI, "2021.5.30", "2024.7.4", false},
		{vuln.Go, "0.0.0-20210226172049-e18ecbb05110", "0.38.0", false},
		{vuln.Go, "20.10.1+incompatible", "24.0.9+incompatible", true},
		{vuln.NPM, "0.21.1", "0.21.4", false},
		{vuln.NPM, "0.21.1", "0.28.0", true},
	} {
		if IsMajor(c.eco, c.from, c.to) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
