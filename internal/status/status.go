// Package status carries progress and warnings from the packages that do the
// work to whatever shows them.
package status

// A Sink receives progress and warnings. It is safe for concurrent use.
type Sink interface {
	// Warn reports something that the user should know, and that does not stop
	// the run. The text may hold untrusted input; the sink makes it safe.
	Warn(message string)
	// Begin starts a task of total units, or of unknown length when total is 0.
	Begin(label string, total int64, unit Unit) Task
}

// A Task is work in progress. Done must be called, also after a failure.
type Task interface {
	Add(units int64)
	Done()
}

// A Unit is what a task counts.
type Unit int

// The units.
const (
	Items Unit = iota
	Bytes
)

// Discard is a Sink that shows nothing.
var Discard Sink = discard{}

type discard struct{}

func (discard) Warn(string)                    {}
func (discard) Begin(string, int64, Unit) Task { return discard{} }
func (discard) Add(int64)                      {}
func (discard) Done()                          {}
