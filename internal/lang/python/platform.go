package python

import (
	"runtime"
	"slices"
	"strings"

	"salve/internal/deploy"
	"salve/internal/lang/python/checkout"
	"salve/internal/lang/python/flow"
	"salve/internal/vuln"
)

var (
	// unixServers do not run on Windows at all.
	unixServers = []string{"gunicorn", "uwsgi", "pyuwsgi"}
	// windowsWords are signs that a project is started on Windows.
	windowsWords = []string{"nanoserver", "servercore", "windowsservercore"}
)

// notOnWindows returns what shows that the project is deployed on another system,
// or "". A distribution that others install can run anywhere.
func notOnWindows(env environment, roots flow.Roots) string {
	texts := slices.DeleteFunc(slices.Clone(roots.Texts), func(text checkout.Text) bool { return text.Tooling })
	if runtime.GOOS == "windows" || slices.ContainsFunc(texts, isForWindows) {
		return ""
	}
	if i := slices.IndexFunc(env.packages, func(pkg vuln.Package) bool {
		return slices.Contains(unixServers, pkg.Name) && !pkg.Dev && len(pkg.Via) == 0
	}); i >= 0 {
		return "it is served by " + env.packages[i].Name
	}
	if i := slices.IndexFunc(texts, func(text checkout.Text) bool { return text.Deploys }); i >= 0 && len(roots.Packaged) == 0 {
		return "it is deployed by " + texts[i].Path
	}
	return ""
}

func isForWindows(text checkout.Text) bool {
	return deploy.IsForWindows(text.Path) ||
		text.Deploys && slices.ContainsFunc(text.Words, func(word checkout.Word) bool {
			return slices.ContainsFunc(windowsWords, func(sign string) bool { return strings.Contains(word.Text, sign) })
		})
}
