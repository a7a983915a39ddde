package pep508

import "strings"

// Normalize returns the spelling under which the names of packages and extras are compared.
func Normalize(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return r == '-' || r == '_' || r == '.'
	}), "-")
}
