package settings

import (
	"cmp"
	"net/url"
	"os"
	"regexp"
	"strings"
)

// Netrc returns the logins in the user's .netrc by host name. Its "default"
// entry is left out: a credential goes only to a host that it names.
func Netrc() (map[string]*url.Userinfo, error) {
	for _, path := range []string{cmp.Or(os.Getenv("NETRC"), under(home(), ".netrc")), under(home(), "_netrc")} {
		if text, err := readOptional(path); text != nil || err != nil {
			return parseNetrc(string(text)), err
		}
	}
	return map[string]*url.Userinfo{}, nil
}

func parseNetrc(text string) map[string]*url.Userinfo {
	text = regexp.MustCompile(`(?m)^\s*#.*$|^\s*macdef\s.*(\n.+)*`).ReplaceAllString(text, "")
	tokens := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`).FindAllString(text, -1)
	logins := map[string]*url.Userinfo{}
	var host, user, password string
	finish := func() {
		if host != "" && logins[host] == nil && user+password != "" {
			logins[host] = url.UserPassword(user, password)
		}
		host, user, password = "", "", ""
	}
	for i := 0; i+1 < len(tokens); i++ {
		value := tokens[i+1]
		if len(value) > 1 && value[0] == '"' && value[len(value)-1] == '"' {
			value = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(value[1 : len(value)-1])
		}
		switch tokens[i] {
		case "machine":
			finish()
			host = strings.ToLower(value)
		case "login", "user":
			user = value
		case "password":
			password = value
		case "account":
		case "default":
			finish()
			continue
		default:
			continue
		}
		i++
	}
	finish()
	return logins
}
