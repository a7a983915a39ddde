package fixdiff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"salve/internal/download"
)

const github, gitlab = "github.com", "gitlab.com"

// A route is one way to ask a forge for a commit.
type route struct {
	request download.Request
	// unified turns the answer into a unified diff.
	unified func(body []byte) (string, error)
}

func publicRoute(address string) route {
	return route{download.Request{URL: address}, func(body []byte) (string, error) { return string(body), nil }}
}

// tokenVariable names the variable that holds a forge's token.
func tokenVariable(host string) string {
	if host == github {
		return "GITHUB_TOKEN"
	}
	return "GITLAB_TOKEN"
}

// tokenFor returns the environment's token for a host. Advisories choose the
// hosts, so a token goes only to the one forge that issued it: the public one,
// unless the variables of its CI or of its command name another.
func tokenFor(host string) string {
	token, issuer := cmp.Or(os.Getenv("GITHUB_TOKEN"), os.Getenv("GH_TOKEN")), cmp.Or(os.Getenv("GITHUB_SERVER_URL"), os.Getenv("GH_HOST"), github)
	if host != github {
		token, issuer = os.Getenv("GITLAB_TOKEN"), cmp.Or(os.Getenv("GITLAB_HOST"), os.Getenv("CI_SERVER_URL"), gitlab)
	}
	if !strings.EqualFold(strings.TrimSuffix(strings.TrimPrefix(issuer, "https://"), "/"), host) {
		return ""
	}
	return strings.TrimSpace(token)
}

// apiRoute returns the request with a token for an address given by [DiffURL], if
// there is a token. Forges take one only in their APIs.
func apiRoute(address string) (_ route, ok bool) {
	match := commitURL().FindStringSubmatch(address)
	if match == nil || tokenFor(match[1]) == "" || strings.Contains(match[2], "/..") {
		return route{}, false
	}
	host, project, commit := match[1], match[2][1:], match[3]
	r := publicRoute("https://api.github.com/repos/" + project + "/commits/" + commit)
	r.request.Header = http.Header{"Authorization": {"Bearer " + tokenFor(host)}}
	if host == github {
		r.request.Header.Set("Accept", "application/vnd.github.diff")
	} else {
		r.request.URL = fmt.Sprintf("https://%s/api/v4/projects/%s/repository/commits/%s/diff?per_page=100", host, url.PathEscape(project), commit)
		r.unified = joinGitLabDiffs
	}
	return r, true
}

// joinGitLabDiffs gives each file's hunks the header that GitLab's API leaves out.
func joinGitLabDiffs(body []byte) (string, error) {
	var files []struct {
		Old  string `json:"old_path"`
		New  string `json:"new_path"`
		Diff string `json:"diff"`
	}
	err := json.Unmarshal(body, &files)
	var diff strings.Builder
	for _, file := range files {
		fmt.Fprintf(&diff, "--- a/%s\n+++ b/%s\n%s\n", file.Old, file.New, strings.TrimSuffix(file.Diff, "\n"))
	}
	return diff.String(), err
}
