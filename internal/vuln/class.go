package vuln

// A Class is the heading under which reports put a verdict. It is the verdict's answer,
// except that the undecided findings which have a path are set apart.
type Class string

// The classes, from the most urgent.
const (
	ClassExploitable Class = "exploitable"
	ClassReachable   Class = "reachable"
	ClassUndecided   Class = "undecided"
	ClassDismissed   Class = "dismissed"
)

// Class returns the verdict's class.
func (v Verdict) Class() Class {
	if v.Exploitable == Undecided && v.Reason == ReasonReachable {
		return ClassReachable
	}
	return Class(v.Exploitable.String())
}
