package ecosystem

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
)

var releaseName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d+\.\d+)(\.\d+)?(?:(rc|beta)(\d+))?(?:$|[-+ ])`)
})

// Release returns a Go release as advisories write it, so that "go1.22rc1" is
// "1.22.0-rc.1". It returns "" for anything else.
func Release(name string) string {
	match := releaseName().FindStringSubmatch(strings.TrimPrefix(name, "go"))
	if match == nil {
		return ""
	}
	version := match[1] + cmp.Or(match[2], ".0")
	if match[3] != "" {
		version += "-" + match[3] + "." + match[4]
	}
	return version
}
