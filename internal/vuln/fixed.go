package vuln

// A Fixed is a flaw that a verified change has removed.
type Fixed struct {
	// ID is the CVE where there is one.
	ID      string
	Aliases []string
	// Packages are the purls of the versions now in place.
	Packages []string
	// Note says how the change was made or verified. It may be empty.
	Note string
}
