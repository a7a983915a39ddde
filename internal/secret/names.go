package secret

import (
	"slices"
	"strings"
	"unicode"
)

// A name is what an identifier says about the value that it is given.
type name struct {
	// words are its parts, in lower case: "db" and "pass" for DB_PASS and for dbPass.
	words []string
	// certain is set for a name such as password, whose every literal is a secret.
	// possible is set for one such as STRIPE_KEY, whose value must look like one too.
	certain, possible bool
}

var (
	// secretEndings also end names that are written as one word, as PGPASSWORD is.
	secretEndings = strings.Fields("password passwd passphrase passcode secret token apikey secretkey accesskey privatekey " +
		"requirepass masterauth storepass keypass dbpass sshpass rootpw bindpw authorization")
	secretWords   = setOf("pass pwd pw psk")
	possibleWords = setOf("key keys auth credential credentials creds cookie salt pepper sig signature passwords secrets tokens sessionid bearer")
	// keyKinds tell a cryptographic key from a dictionary's.
	keyKinds = setOf("api access private secret signing encryption master license auth account hmac jwt aes fernet shared subscription")
	// qualifiers follow the word that counts, as in SECRET_KEY_BASE.
	qualifiers = setOf("base hash value val str string b64 base64 hex raw plain prod production dev test staging old new default")
	// attributes end names that are about a secret, and do not hold it.
	attributes = setOf("url uri endpoint file path dir sock name id type kind field header length size prefix algorithm alg method " +
		"backend class provider version ttl timeout regex pattern env var label error message")
	// ordinaryPasses are not passwords, as in nginx's proxy_pass.
	ordinaryPasses = setOf("proxy fastcgi uwsgi scgi grpc memcached first second last render compiler")
)

func classify(identifier string) name {
	n := name{words: splitWords(identifier)}
	words := n.words
	for len(words) > 1 && qualifiers[words[len(words)-1]] {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || attributes[words[len(words)-1]] {
		return n
	}
	last, previous := words[len(words)-1], ""
	if len(words) > 1 {
		previous = words[len(words)-2]
	}
	switch {
	case last == "pass" && ordinaryPasses[previous] && !isUpper(rune(identifier[0])):
	case endsAsSecret(last), secretWords[last], last == "key" && keyKinds[previous]:
		n.certain = true
	default:
		n.possible = possibleWords[last] || slices.ContainsFunc(words, endsAsSecret)
	}
	return n
}

func endsAsSecret(word string) bool {
	return slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// splitWords splits at whatever is no letter, and where the letter case changes.
func splitWords(identifier string) []string {
	var words []string
	for part := range strings.FieldsFuncSeq(identifier, func(r rune) bool { return !isLetter(r) }) {
		start := 0
		for i := 1; i < len(part); i++ {
			if isUpper(rune(part[i])) && (isLower(rune(part[i-1])) || i+1 < len(part) && isLower(rune(part[i+1]))) {
				words, start = append(words, strings.ToLower(part[start:i])), i
			}
		}
		words = append(words, strings.ToLower(part[start:]))
	}
	return words
}

func (n name) last() string { return n.words[len(n.words)-1] }

var (
	// placeholder matches what stands for a value: a variable, a template's field or a mask.
	placeholder = pattern(`^(?:\$\{.*|\$\(.*|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|[#%]?\{.*\}|\{\{.*|%(?:\(\w+\))?[sdvqr]|%\w+%|<.*>|<%.*|\[withheld\]?)$`)
	// versionRange matches what a dependency file gives a package such as jsonwebtoken.
	versionRange = pattern(`^(?:[\^~<>=! ]*v?\d+\.[\dx*]+(?:$|[.,(|+ -]|[a-z]+\d*$)|[\^~<>=]+ ?\d+(?:$|[ ,])|(?:npm|workspace|catalog|link|file|github):)`)
	keywords     = setOf("true false null none nil undefined yes no on off required optional latest string str bytes bool int any " +
		"read write fail pass failed passed ok error")
	generated = pattern(`^[\w+/=!@#$%^&*~:;.-]{8,}$`)
	// compound matches a dotted name, a path or a slug, whose parts are words or numbers.
	compound = pattern(`^(?:[._/:-]*(?:[A-Za-z]+\d{0,3}|\d{1,4})(?:[._/:-]+|$))+$|^[a-z_]+(?:\.[A-Za-z_]\w*){2,}$`)
)

// isLiteral reports whether a value could be a secret at all.
func isLiteral(value string) bool {
	hasContent := strings.ContainsFunc(value, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	return len(value) > 1 && hasContent && !placeholder().MatchString(value)
}

// looksGenerated reports whether a value mixes letters and digits as no name does.
func looksGenerated(value string) bool {
	isName := strings.ContainsAny(value, "._/:-") && compound().MatchString(value)
	return generated().MatchString(value) && strings.ContainsFunc(value, isDigit) && strings.ContainsFunc(value, isLetter) && !isName
}

// holds reports whether a literal with this name is a secret.
func (n name) holds(value string) bool {
	switch {
	case !n.certain && !n.possible, !isLiteral(value), keywords[strings.ToLower(value)], versionRange().MatchString(value):
		return false
	case strings.HasPrefix(value, "/") && (n.last() == "pwd" || compound().MatchString(value)):
		return false // a path
	case n.certain:
		// "Enter your password" is a message.
		return !strings.Contains(value, " ") || !strings.Contains(strings.ToLower(value), n.last())
	case n.last() == "auth", n.last() == "credentials", n.last() == "creds":
		user, password, isLogin := strings.Cut(value, ":")
		return looksGenerated(value) || isLogin && user != "" && isLiteral(password) && !strings.ContainsAny(password, "/: ")
	case n.last() == "cookie":
		_, content, _ := strings.Cut(value, "=")
		return looksGenerated(value) || isLiteral(content)
	case len(n.words) == 1 && (n.last() == "key" || n.last() == "keys"):
		return looksGenerated(value) && len(value) >= 16
	}
	return looksGenerated(value)
}
