package codebase

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Masked stands in for a secret.
const Masked = "[withheld]"

// minSecretLength keeps a placeholder key such as "x" from masking ordinary text.
const minSecretLength = 8

// holdsSecrets judges a file or a folder by its last name.
func holdsSecrets(name string) bool {
	name = strings.TrimRight(strings.ToLower(path.Base(name)), "~. ")
	for _, backup := range []string{".bak", ".old", ".orig", ".backup", ".swp"} {
		name = strings.TrimSuffix(name, backup)
	}
	switch name {
	case ".git", ".hg", ".svn", ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".terraform", ".secrets",
		".envrc", ".flaskenv", ".netrc", "_netrc", ".npmrc", ".yarnrc", ".yarnrc.yml", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd",
		".git-credentials", ".dockercfg", ".s3cfg", ".boto", ".vault-token", ".vault_pass", ".dev.vars", ".bash_history", ".zsh_history",
		"pip.conf", "pip.ini", "auth.json", "auth.toml", "kubeconfig", "salve.toml":
		return true
	}
	switch path.Ext(name) {
	case ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".gpg", ".tfstate", ".tfvars", ".secret":
		return true
	}
	return slices.ContainsFunc([]string{".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// namedForSecrets reports whether a file's path says that it holds secrets. Code
// and templates of such names handle secrets, and hiding them would hide uses.
func namedForSecrets(file string) bool {
	file = strings.ToLower(file)
	isTemplate := slices.Contains([]string{".html", ".htm", ".vue", ".svelte", ".jsp"}, path.Ext(file))
	return languageOf(file).kind != source && !isTemplate &&
		slices.ContainsFunc([]string{"secret", "credential", "password", "service-account", "service_account"},
			func(word string) bool { return strings.Contains(file, word) })
}

const secretName = `(?i:[\w.-]*(?:secret|passw(?:or)?d|passphrase|token|(?:api|access|private|signing)[_-]?key)(?:[_-]?(?:key|base|hash))*)`

type secretPatterns struct{ keyBlock, keyText, token, userInfo, quoted, bare *regexp.Regexp }

var secretPattern = sync.OnceValue(func() secretPatterns {
	return secretPatterns{
		keyBlock: regexp.MustCompile(`(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY.*?(?:-----END|\z)`),
		keyText:  regexp.MustCompile(`[A-Za-z0-9+/=]{20,}`),
		token: regexp.MustCompile(`\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk-|[sr]k_live_|nvapi-|hf_|npm_|pypi-|AIza)[\w-]{20,}` +
			`|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)`),
		userInfo: regexp.MustCompile(`(://[^\s/:@"']*:)[^\s/@"']+(@)`),
		quoted:   regexp.MustCompile(`(` + secretName + `["']?\]?(?:\s*:\s*&?\w+)?\s*(?::=|=>|[:=])\s*[a-z]?["'])[^"'\s]{4,}(["'])`),
		bare:     regexp.MustCompile(`(` + secretName + `(?:\s*[:=]\s*|>))[^\s"'<$\[{][^\s<]{3,}()`),
	}
})

// maskPrivateKeys keeps the lines where they are.
func maskPrivateKeys(text string) string {
	if !strings.Contains(text, "PRIVATE KEY") {
		return text
	}
	p := secretPattern()
	return p.keyBlock.ReplaceAllStringFunc(text, func(block string) string { return p.keyText.ReplaceAllString(block, Masked) })
}

// maskCredentials hides well-known tokens, and values that are named as secrets.
func maskCredentials(file, line string) string {
	const between = "${1}" + Masked + "${2}"
	p := secretPattern()
	line = p.token.ReplaceAllString(line, Masked)
	line = p.quoted.ReplaceAllString(p.userInfo.ReplaceAllString(line, between), between)
	// In source code, a value without quotes is an expression.
	if languageOf(file).kind != source {
		line = p.bare.ReplaceAllString(line, between)
	}
	return line
}

// Mask hides each of the secrets in text.
func Mask(text string, secrets []string) string {
	for _, secret := range secrets {
		if len(secret) >= minSecretLength {
			text = strings.ReplaceAll(text, secret, Masked)
		}
	}
	return text
}
