package pypi

// A Resolution says which of the releases that fit is preferred, as uv's
// --resolution does. The zero value is Highest.
type Resolution string

// The resolutions.
const (
	Highest Resolution = "highest"
	Lowest  Resolution = "lowest"
	// LowestDirect is Lowest for the project's own requirements, and Highest for the rest.
	LowestDirect Resolution = "lowest-direct"
)

// Resolutions lists every resolution, the default first.
var Resolutions = []Resolution{Highest, Lowest, LowestDirect}

// PrefersLowest reports whether a direct, or else an indirect, requirement takes its lowest release.
func (r Resolution) PrefersLowest(direct bool) bool {
	return r == Lowest || r == LowestDirect && direct
}
