package resolve

import (
	"strings"
	"testing"
)

func TestOrder(t *testing.T) {
	ascending := strings.Fields("1.0-dev 1.0-alpha 1.0-zeta 1.0-rc1 1.0-SNAPSHOT 1.0.Final 1.0-sp 1.0 1.0.0 1.2 1.10")
	for i, low := range ascending {
		for _, high := range ascending[i+1:] {
			if Compare(low, high) >= 0 || Compare(high, low) <= 0 {
				t.Errorf("%s is not below %s", low, high)
			}
		}
	}
}

func TestSelectors(t *testing.T) {
	for selector, want := range map[string]string{
		"[1.0,2.0)": "1.0 1.5", "(1.0,2.0]": "1.5 2.0-rc1 2.0", "[1.5,)": "1.5 2.0-rc1 2.0", "1.+": "1.0 1.5", "1.5": "1.5", "[1.5]": "1.5",
	} {
		var got []string
		for _, version := range strings.Fields("1.0 1.5 2.0-rc1 2.0") {
			if allows(selector, version) {
				got = append(got, version)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s allows %v, want %s", selector, got, want)
		}
	}
}
