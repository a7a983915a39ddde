package vuln

// A Fault is something that went wrong and left a check undone, and that a retry
// or a repair would mend. One fault makes a triage incomplete. Its text is untrusted.
type Fault struct {
	Kind FaultKind `json:"kind"`
	// Why says in one line what was not done, the cause, and the next step.
	Why string `json:"why"`
	// Name is the id or the package's name that a [FaultID] or a [FaultPackage] is about.
	Name string `json:"name,omitempty"`
}

// A FaultKind says which check was not done.
type FaultKind string

// The kinds of fault.
const (
	// FaultUnchecked: a file or a package was not matched against the advisories.
	FaultUnchecked FaultKind = "unchecked"
	// FaultAdvisories: advisory data is unreadable in part, or out of date.
	FaultAdvisories FaultKind = "advisories"
	// FaultID: an id that was asked for is no advisory's.
	FaultID FaultKind = "unknown_id"
	// FaultPackage: a name that was asked for is no checked package's.
	FaultPackage FaultKind = "unknown_package"
	// FaultSource: a dependency's source could not be read.
	FaultSource FaultKind = "source"
	// FaultAnalysis: a language's analysis failed.
	FaultAnalysis FaultKind = "analysis"
	// FaultLimit: the analysis exceeded its memory or time, and fell back to what can be loaded.
	FaultLimit FaultKind = "limit"
	// FaultFix: the releases or the commit of a flaw's fix could not be fetched.
	FaultFix FaultKind = "fix"
	// FaultKEV: CISA's catalogue could not be read.
	FaultKEV FaultKind = "kev"
)

// HidesFindings reports whether findings may be missing because of the fault.
// The other faults leave a finding less well judged.
func (f Fault) HidesFindings() bool {
	return f.Kind == FaultUnchecked || f.Kind == FaultAdvisories || f.Kind == FaultID || f.Kind == FaultPackage
}

// WeakensVerdicts reports whether code that could reach a flaw went unread.
func (f Fault) WeakensVerdicts() bool { return f.Kind == FaultSource || f.Kind == FaultAnalysis }
