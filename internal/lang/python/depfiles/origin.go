package depfiles

import (
	"net/url"
	"path"
	"regexp"
	"strings"

	"salve/internal/lang/python/pypi/settings"
)

// An origin says where a package comes from, when that is not an index.
type origin struct {
	// why is the explanation for the unchecked list.
	why string
	// folder is set for a folder of the project, as a project path.
	folder string
	// address is the URL or the archive, as written.
	address string
}

func (o origin) isSet() bool { return o != origin{} }

const pinARelease = ", so its release is unknown; pin a release from an index, or review it yourself"

var (
	vcsURL      = regexp.MustCompile(`(?i)^(git|hg|svn|bzr)[+:@]`)
	projectRoot = regexp.MustCompile(`^(file:/*)?(\$\{PROJECT_ROOT\}|\{root:uri\})`)
	archiveName = regexp.MustCompile(`(?i)\.(whl|zip|egg|tgz|tar(\.\w+)?)$`)
)

// originOf classifies a URL, or a path relative to the folder base.
func originOf(base, target string) origin {
	target, _, _ = strings.Cut(projectRoot.ReplaceAllString(target, "."), "#")
	target = strings.ReplaceAll(strings.TrimPrefix(target, "file:"), `\`, "/")
	switch {
	case strings.HasPrefix(strings.ToLower(target), "git") && vcsURL.MatchString(target):
		return origin{why: "installed from a git URL" + pinARelease, address: target}
	case vcsURL.MatchString(target):
		return origin{why: "installed from version control" + pinARelease, address: target}
	case strings.Contains(target, "://"), strings.Contains(target, "${"):
		return origin{why: "installed from a URL" + pinARelease, address: target}
	case archiveName.MatchString(target):
		return origin{why: "installed from a local archive" + pinARelease, address: target}
	}
	folder := path.Join(base, target)
	if isAbsolute(target) || isOutside(folder) {
		return origin{why: "installed from a folder outside the project; run salve in that folder too"}
	}
	return origin{folder: folder, why: "installed from a folder of this project, so it has no release to look up"}
}

func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~") || len(name) > 1 && name[1] == ':'
}

func isOutside(name string) bool {
	return name == ".." || strings.HasPrefix(name, "../") || isAbsolute(name)
}

// privateIndexes returns the indexes other than the public one, without the
// credentials that their URLs may hold.
func privateIndexes(indexes ...string) []string {
	var private []string
	for _, index := range indexes {
		if scheme, rest, ok := strings.Cut(index, "://"); ok {
			index = scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
		}
		index, _, _ = strings.Cut(index, "?")
		if parsed, err := url.Parse(index); index == "" || err == nil && isPublicHost(parsed.Hostname()) {
			continue
		}
		private = append(private, index)
	}
	return private
}

// formerPublicHost redirects to the public index. Old Pipfiles all name it.
const formerPublicHost = "pypi.python.org"

func isPublicHost(host string) bool {
	host = strings.ToLower(host)
	return host == formerPublicHost || strings.HasPrefix(settings.DefaultIndex, "https://"+host+"/")
}
