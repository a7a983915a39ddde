package secret

import (
	"regexp"
	"slices"
	"strings"
)

// A shape is a form that gives a secret away with no name. In its pattern, the last
// group to match is the secret.
type shape struct {
	// hints are in lower case. The pattern is tried only around one of them.
	hints   string
	pattern func() *regexp.Regexp
	// accepts may be nil.
	accepts func(value string) bool
}

const (
	// quotedText is a string that is no secret, and argument any plain argument.
	quotedText = `(?:"[^"\n]*"|'[^'\n]*')`
	argument   = `(?:` + quotedText + `|[\w.]+)`
	shellWord  = `(?:` + literal + `|([^\s"'-][^\s"'` + "`" + `]*))`
)

var shapes = []shape{
	// Tokens that their issuers mark.
	{"akia asia", pattern(`\b((?:AKIA|ASIA)[A-Z0-9]{16})\b`), nil},
	{
		"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt- xox xapp- sk- k_live_ k_test_ whsec_ nvapi- hf_ npm_ pypi- aiza " +
			"gocspx- ya29. dop_v1_ dckr_pat_ shpat_ shpss_ hvs. glsa_ glc_ sntry rubygems_ lin_api_ gsk_ xai- pplx- age-secret-key-",
		pattern(`\b((?:gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|xox[a-z]-|xapp-|sk-|[sr]k_(?:live|test)_|whsec_|nvapi-|hf_|npm_|pypi-|AIza|` +
			`GOCSPX-|ya29\.|dop_v1_|dckr_pat_|shp(?:at|ss)_|hvs\.|glsa_|glc_|sntry[su]_|rubygems_|lin_api_|gsk_|xai-|pplx-|AGE-SECRET-KEY-)[\w-]{20,})`),
		// npm_config_update_notifier is a variable.
		func(value string) bool { return longRun().MatchString(value) || looksGenerated(value) },
	},
	{"sg.", pattern(`\b(SG\.[\w-]{20,}\.[\w-]{20,})`), nil},
	{"eyj", pattern(`\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)`), nil},
	{":aa", pattern(`\d{8,10}:(AA[\w-]{30,})`), nil}, // Telegram
	{"hooks", pattern(`(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})`), nil},
	// Password hashes, as in /etc/shadow.
	{"$1$ $5$ $6$ $y$ $2a$ $2b$ $2y$ $apr1$ $argon2", pattern(`(\$(?:[156y]|2[aby]|apr1|argon2\w+)\$[\w./$=,+]{20,})`), nil},
	{"bearer basic", pattern(`\b(?:[Bb]earer|Basic) +([\w.~+/-]{8,}=*)`), func(value string) bool {
		return strings.ContainsAny(value, "0123456789=") || len(splitWords(value)) > 3
	}},

	// Logins in addresses. A password that was not escaped may hold any sign.
	{"://", pattern(`://[^\s/:@"']*:([^\s/"']+|[^\s/"'\d][^\s"'@]*|\d+[^\s/"'\d?#][^\s"'@]*)@[\w\[$%{/]`), nil},
	{"://", pattern(`\bhttps?://([^\s/:@"']+)(?::|:x-oauth-basic)?@`), nil},
	{"@tcp( @unix( @/", pattern(`[\w.-]+:([^\s"':/][^\s"']*)@(?:tcp\(|unix\(|/\w)`), nil},
	{"oracle: sqlplus", pattern(`(?:oracle:\w+:|sqlplus +)\w+/([^\s"'@]+)@`), nil},

	// Options whose letter means a password only to these programs.
	{"mysql mariadb", pattern(`\b(?:mysql|mariadb)[\w-]*\b[^\n|;&]*?[ "']-p` + shellWord), nil},
	{"sshpass login mongo", pattern(`\b(?:sshpass|(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore)?)\b[^\n|;&]*? -p +` + shellWord), nil},
	{"-cli", pattern(`\b(?:redis|valkey)-cli\b[^\n|;&]*?[ "']-a(?: +|["'], *)` + shellWord), nil},
	{"curl", pattern(`\bcurl\b(?:[^\n|;&]|\\\n)*?\s(?:-u|--user|--proxy-user)[ =]*["']?[^\s:"']*:([^\s"']+)`), nil},
	{"chpasswd", pattern(`\becho +["']?[\w-]+:([^\s"']+)["']? *\| *(?:sudo )?chpasswd`), nil},
	{"pass:", pattern(`-pass(?:in|out|word)? +pass:(\S+)`), nil},
	{"identified password", pattern(`(?:(?i:identified (?:with \w+ )?by|(?:with|encrypted|login) password)|\bPASSWORD) +\\?'([^'\\\n]+)\\?'`), nil},

	// A user and a password, side by side.
	{"auth cred login connection", pattern(`(?i:auth|authenticate|credentials?|creds|login)["']?\s*[=:]?\s*[(\[]\s*` + argument + `\s*,\s*` + literal + `\s*,?\s*[)\]]`), nil},
	{"getconnection plainauth sequelize", pattern(`(?:getConnection|PlainAuth|Sequelize)\(\s*` + argument + `\s*,\s*` + argument + `\s*,\s*` + literal), nil},
	{
		`admin root postgres guest elastic neo4j "sa" 'sa'`,
		pattern(`[(\[]\s*["'](?:admin|administrator|root|postgres|guest|elastic|neo4j|sa)["']\s*,\s*` + literal + `\s*,?\s*[)\]]`),
		func(value string) bool { return !roles[strings.ToLower(value)] },
	},
	{"user", pattern(`\(\s*["']user(?:name)?["']\s*,\s*` + literal + `\s*\)`), looksGenerated},
	// Keys that are passed by position.
	{"jwt. createhmac", pattern(`(?:jwt\.(?:sign|verify|encode|decode)|createHmac)\(\s*(?:` + argument + `|\{[^{}]*\})\s*,\s*` + literal), nil},
	{"fernet( cookieparser( hmac.new(", pattern(`(?:Fernet|cookieParser|hmac\.new)\(\s*` + literal), nil},
}

var (
	// roles follow "admin" in a list of roles, where a login has the password.
	roles   = setOf("admin administrator user users editor staff owner member viewer manager moderator guest root superuser operator mysql sqlite")
	longRun = pattern(`[A-Za-z0-9]{16}`)

	// A command's output may have lost either end of a key.
	keyBlock = pattern(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(.*?)(?:-----END|\z)|\A([A-Za-z0-9+/=\s]*)-----END [A-Z0-9 ]*PRIVATE KEY`)
	keyText  = pattern(`[A-Za-z0-9+/=]{20,}|(?m:^[A-Za-z0-9+/]+=*\r?$)`)

	secretKind = pattern(`(?m)^kind: *Secret\s*$`)
	secretData = pattern(`(?m)^(?:data|stringData): *\r?$`)
	dataEntry  = pattern(`(?m)^[ \t]+(?:[\w.-]+:(?: +|\r?$))?(.*)`)
)

// margin is how many lines on each side of a hint a shape may take.
const margin = 3

func findShapes(text string) []span {
	found := slices.Concat(findPrivateKeys(text), findKubernetesSecrets(text))
	lower := lowerASCII(text)
	for _, s := range shapes {
		for _, part := range around(lower, s.hints) {
			for _, match := range s.pattern().FindAllStringSubmatchIndex(text[part.start:part.end], -1) {
				at := lastGroup(match, part.start)
				if value := text[at.start:at.end]; isLiteral(value) && (s.accepts == nil || s.accepts(value)) {
					found = append(found, at)
				}
			}
		}
	}
	return found
}

// around returns the runs of lines that are near a hint. They do not overlap.
func around(text, hints string) []span {
	var places []int
	for hint := range strings.FieldsSeq(hints) {
		places = slices.AppendSeq(places, occurrences(text, hint))
	}
	slices.Sort(places)
	var parts []span
	lineEnd := -1
	for _, at := range places {
		if at < lineEnd {
			continue
		}
		part := span{at, at}
		for i := range margin + 1 {
			part.start = max(0, strings.LastIndexByte(text[:part.start], '\n'))
			line, _, _ := strings.Cut(text[part.end:], "\n")
			if part.end = min(len(text), part.end+len(line)+1); i == 0 {
				lineEnd = part.end
			}
		}
		if n := len(parts); n > 0 && part.start <= parts[n-1].end {
			parts[n-1].end = part.end
		} else {
			parts = append(parts, part)
		}
	}
	return parts
}

func findPrivateKeys(text string) []span {
	if !strings.Contains(text, "PRIVATE KEY") {
		return nil
	}
	var found []span
	for _, match := range keyBlock().FindAllStringSubmatchIndex(text, -1) {
		body := lastGroup(match, 0)
		for _, run := range keyText().FindAllStringIndex(text[body.start:body.end], -1) {
			found = append(found, span{body.start + run[0], body.start + run[1]})
		}
	}
	return found
}

// findKubernetesSecrets finds every value in a Secret, whatever its name.
func findKubernetesSecrets(text string) []span {
	if !strings.Contains(text, "kind:") {
		return nil
	}
	var found []span
	offset := 0
	for document := range strings.SplitAfterSeq(text, "\n---") {
		if secretKind().MatchString(document) {
			for _, header := range secretData().FindAllStringIndex(document, -1) {
				block := indentedBlock(document, header[1], 0)
				for _, match := range dataEntry().FindAllStringSubmatchIndex(document[block.start:block.end], -1) {
					if at := lastGroup(match, offset+block.start); isLiteral(strings.TrimSpace(text[at.start:at.end])) {
						found = append(found, at)
					}
				}
			}
		}
		offset += len(document)
	}
	return found
}
