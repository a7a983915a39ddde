package depfiles

import "testing"

func TestPoetrySpecifier(t *testing.T) {
	for constraint, want := range map[string]string{
		"^1.2.3": ">=1.2.3,<2", "^0.2.3": ">=0.2.3,<0.3", "^0.0.3": ">=0.0.3,<0.0.4", "^0.0": ">=0.0,<0.1", "^0": ">=0,<1",
		"~1.2.3": ">=1.2.3,<1.3", "~1": ">=1,<2", "^2.0b1": ">=2.0b1,<3", "~=1.2": "~=1.2",
		"*": "", "1.2.*": "==1.2.*", "1.2": "==1.2", ">= 1.2 <2": ">=1.2,<2", ">=1, !=1.5": ">=1,!=1.5",
	} {
		if got := PoetrySpecifier(constraint); got != want {
			t.Errorf("%q gives %q, want %q", constraint, got, want)
		}
	}
}
