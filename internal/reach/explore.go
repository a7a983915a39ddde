package reach

import (
	"context"

	"salve/internal/vuln"
)

// An Explorer answers questions about a finished analysis. It is safe for
// concurrent use.
type Explorer interface {
	// Sources lists the dependencies whose code was read.
	Sources() []Source
	// Routes returns the best way to a dotted symbol of a dependency, for each
	// of its definitions. It returns none for a symbol that is not known.
	Routes(ctx context.Context, symbol string) []Route
	// Fix returns what the fixed release changed, the likeliest fix first.
	Fix(ctx context.Context, finding vuln.Finding) ([]Hunk, error)
}

// A Source is a dependency's code on disk.
type Source struct {
	Package vuln.Package
	// Root may hold other packages too. Files are this one's: relative to Root,
	// slash-separated and sorted.
	Root  string
	Files []string
}

// A Route is how the project reaches one definition.
type Route struct {
	Symbol string
	// Steps is empty when no path was found.
	Steps []vuln.Evidence
	// Caveat says why production code may not take the path, or is empty.
	Caveat string
	// Path is what a [Unit] gives in the place of Steps.
	Path Path
}
