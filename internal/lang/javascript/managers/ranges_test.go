package managers

import "testing"

func TestMovedRangeKeepsTheStyle(t *testing.T) {
	for spec, want := range map[string]string{
		"1.2.3": "2.4.6", "=v1.2.3": "=v2.4.6", "^1.2.3-beta.1": "^2.4.6", "~1.2": "~2.4.6", ">= 1": ">= 2.4.6",
		"1.x": "2.x", "1.2.*": "2.4.*", "1.2": "2.4", "^0.9 || ^1.2.3": "^0.9 || ^2.4.6",
	} {
		if got, inStyle := movedRange(spec, "2.4.6"); got != want || !inStyle || !satisfies(got, "2.4.6") {
			t.Errorf("%q became %q, want %q", spec, got, want)
		}
	}
	for _, capped := range []string{">=1 <2", "1.0.0 - 1.9"} {
		if _, inStyle := movedRange(capped, "2.4.6"); inStyle {
			t.Errorf("%q has an upper bound", capped)
		}
	}
	for _, spec := range []string{"workspace:*", "file:../a1", "github:a/b#1.0.0", "next", "catalog:"} {
		if satisfies(spec, "1.0.0") {
			t.Errorf("%q is no range", spec)
		}
	}
}
