package golang_test

import (
	"path/filepath"
	"testing"
)

func TestUnreadCodeRefutesNothing(t *testing.T) {
	c := layOut(t, "library")
	write(t, filepath.Join(c.dir, "more.go"), "package app\nimport _ \"example.com/unknown\"\n")
	c.expect("example.com/lib .Private null/low unread_code").check(t)

	c = layOut(t, "library")
	write(t, filepath.Join(c.dir, "more_darwin.go"), "package app\nfunc F( {\n")
	c.expect("example.com/lib .Private null/low reachable does not parse").check(t)
}

func TestAnAdvisorysPlatforms(t *testing.T) {
	const image, release = "FROM scratch\n", "build:\n\tGOOS=windows go build .\n"
	for name, test := range map[string]struct{ platform, dockerfile, makefile, system, want string }{
		"any":                     {"*/*", image, "", "linux", "true/high called"},
		"the plain one":           {"linux/*", image, "", "linux", "true/high called"},
		"another system":          {"windows/*", image, "", "linux", "false/medium condition_not_met only on windows"},
		"another processor":       {"*/ppc64le", image, "", "linux", "false/medium condition_not_met only on ppc64le"},
		"with no deployment":      {"windows/*", "", "", "linux", "null/low reachable only on windows"},
		"with a build for it":     {"windows/*", image, release, "linux", "null/low reachable Makefile:2"},
		"as the user asks for it": {"windows/*", image, "", "windows", "true/high called GOOS is set to windows"},
	} {
		t.Run(name, func(t *testing.T) {
			c := layOut(t, "small").expect("example.com/lib .parse " + test.want)
			c.wants[0].advisory.Platforms = []string{test.platform}
			t.Setenv("GOOS", test.system)
			for file, text := range map[string]string{"Dockerfile": test.dockerfile, "Makefile": test.makefile} {
				if text != "" {
					write(t, filepath.Join(c.dir, file), text)
				}
			}
			c.check(t)
		})
	}
}
