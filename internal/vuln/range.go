package vuln

// A Range is a requirement that admits other versions than the one it resolves to.
type Range struct {
	Ecosystem Ecosystem `json:"ecosystem"`
	Name      string    `json:"name"`
	// Specifier is the range as written. It is empty for a bare name.
	Specifier string `json:"specifier"`
	// Version is the release that it resolves to.
	Version string `json:"version"`
	File    string `json:"file"`
	Line    int    `json:"line"`

	// Lowest is its lower bound, or empty if it has none.
	Lowest string `json:"-"`
	// Allows, if set, tells which versions between Lowest and Version it admits.
	Allows func(version string) bool `json:"-"`
}

// An AffectedRange is a range that admits releases with flaws that its resolved
// version does not have.
type AffectedRange struct {
	Range
	// IDs names those flaws.
	IDs []string `json:"ids"`
	// Floor is the lower bound that would keep them all out.
	Floor string `json:"floor"`
}
