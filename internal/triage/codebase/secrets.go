package codebase

import (
	"path"
	"slices"
	"strings"
)

// isHistory reports whether a folder is version control's, and so no part of the project.
func isHistory(name string) bool {
	return slices.Contains([]string{".git", ".hg", ".svn"}, path.Base(name))
}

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
	return languageOf(file).kind != sourceCode && !isTemplate &&
		slices.ContainsFunc([]string{"secret", "credential", "password", "service-account", "service_account"},
			func(word string) bool { return strings.Contains(file, word) })
}
