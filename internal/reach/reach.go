// Package reach decides which findings a project's code can reach. It knows no language.
//
// A language's [FrontEnd] splits a project into units, and turns each into a [Graph]
// of facts. The [Driver] keeps that graph for as long as the code stays the same, and
// applies one set of verdict rules to it. Doubt never dismisses: whatever was not read
// or had to be assumed forbids a dismissal, or lowers its confidence.
package reach

import (
	"context"

	"salve/internal/deploy"
	"salve/internal/inventory"
	"salve/internal/notes"
	"salve/internal/source"
	"salve/internal/vuln"
)

// A Project is a checkout, as one ecosystem sees it.
type Project struct {
	// Tree is its files, and Deployment what they say it installs and runs.
	Tree       *source.Tree
	Deployment *deploy.Deployment
	// Groups holds each subproject's packages.
	Groups []inventory.Group
}

// An Analyzer decides which findings the project's code can reach.
type Analyzer interface {
	// Analyze returns one verdict for each finding, in order, without its
	// recommended action. Code that cannot be read makes verdicts undecided; an
	// error means that nothing could be analysed.
	Analyze(ctx context.Context, project Project, findings []vuln.Finding) ([]vuln.Verdict, error)
}

// A FrontEnd reads one language. It reports facts, and judges nothing.
type FrontEnd interface {
	// Units returns the parts of a project that use any of the findings' packages.
	// An error means that none could be read.
	Units(ctx context.Context, project Project, findings []vuln.Finding) ([]Unit, error)
	// Locate returns where the advisory and its fix place a flaw. A failure is a part
	// of the result, in [Flaw.Open]. It is called from several goroutines at once.
	Locate(ctx context.Context, finding vuln.Finding) Flaw
	// Hunks returns what the fixed release changed, the likeliest fix first.
	Hunks(ctx context.Context, finding vuln.Finding) ([]Hunk, error)
}

// An Unlocked front end or analyzer can do without a lockfile, as its language's imports
// do not depend on how packages are laid out.
type Unlocked interface {
	// TakesAnyRelease reports whether the tree has code that can be analysed on releases
	// which the project does not declare.
	TakesAnyRelease(*source.Tree) bool
}

// A Unit is a set of packages that are installed together, with the project's code
// that runs on them. Its methods are called from one goroutine at a time.
type Unit interface {
	// Has reports whether a release is one of the unit's.
	Has(pkg vuln.Package) bool
	// Key identifies the unit and all that its graph rests on, but for [Graph.Inputs].
	Key(ctx context.Context) *Key
	// Build solves the unit's program, and fills its table. It fails only when ctx ends.
	Build(ctx context.Context) (*Graph, error)
	// Table points to what the unit needs in order to find symbols in its graph. It is
	// stored with the graph, and restored in the place of a call of Build.
	Table() any
	// Covers reports whether a restored table holds what the unit's findings need. A front
	// end may record more for the packages and notes of those than for others.
	Covers(ctx context.Context) bool

	// Fits reports whether a note speaks of the release of a package that is loaded.
	Fits(g *Graph, pkg *Package, note notes.Note) bool
	// Search finds a flaw's suspects in a package that production code loads. It may
	// refine the flaw by what the unit holds of the package.
	Search(g *Graph, pkg *Package, finding vuln.Finding, flaw *Flaw) Search
	// Routes returns the best way to each definition that a symbol may mean.
	Routes(ctx context.Context, g *Graph, symbol string) []Route
}

// A Search is what a graph holds of one flaw.
type Search struct {
	Uses []Use
	// Searched names the suspects that the release has, and Absent the others.
	Searched, Absent []string
	// Steps show how the package is loaded.
	Steps []vuln.Evidence
	// Excuse is a sentence on why the flaw is not in play whatever is reached, or empty.
	Excuse string
	// Trigger says where the flaw's feature is turned on, if it has to be.
	Trigger string
	// Unproven is a sentence on why finding no use shows nothing, or empty.
	Unproven string
	// Gap is unread code that could reach the suspects, or nil.
	Gap *Gap
	// Says is a sentence that states that there is no use. It may be empty. Unloaded
	// is set if that is because the part of the package with the suspects is not imported.
	Says     string
	Unloaded bool
	// Assumption is what finding no use assumes, or empty.
	Assumption string
	// Checks holds what was found of the clauses in the Via and Needs of the flaw's note.
	Checks Checks
}

// A Use is one way to a suspect.
type Use struct {
	Suspect Suspect
	Path    Path
	Outcome Outcome
	// Facts says what was found of the arguments, where a note has a condition on them.
	Facts string
	// Says is a sentence that states a use outside production. For one in production,
	// it says why that shows nothing, and is mostly empty.
	Says string
	// Doubts are clauses on what else keeps the use from being called exploitable, and
	// Limits on what keeps that from high confidence.
	Doubts, Limits []string
	// Where is a sentence that names the build with this use, if not every build has it.
	Where string
}

// An Outcome says whether a note's condition on a call is met.
type Outcome uint8

// The outcomes, from the safest to the worst. A use with no condition is Shown.
const (
	Refuted Outcome = iota
	Open
	Shown
)

// Label returns how evidence names a release.
func Label(pkg vuln.Package) string { return pkg.Name + "@" + pkg.Version }
