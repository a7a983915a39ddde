package npm

import "testing"

func TestCredentialsApplyToTheRegistrysWholeHost(t *testing.T) {
	const registry = "https://forge.test/api/v4/packages/npm"
	s := settings{"//forge.test/api/v4/packages/npm/:_authToken": "whole", "//forge.test/team/:_authToken": "own"}
	for address, want := range map[string]string{
		registry + "/lib": "Bearer whole",
		"https://forge.test/api/v4/projects/7/packages/npm/lib.tgz": "Bearer whole",
		"https://forge.test/team/lib.tgz":                           "Bearer own",
		"http://forge.test/lib.tgz":                                 "",
		"https://forge.test:8443/lib.tgz":                           "",
		"https://cdn.forge.test/lib.tgz":                            "",
		"https://forge.test@other.test/lib.tgz":                     "",
	} {
		if got := s.header(address, registry).Get("Authorization"); got != want {
			t.Errorf("%s gets %q, want %q", address, got, want)
		}
	}
}
