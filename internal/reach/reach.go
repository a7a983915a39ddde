// Package reach defines what a language's reachability analysis takes and gives.
package reach

import (
	"context"

	"salve/internal/deploy"
	"salve/internal/inventory"
	"salve/internal/source"
	"salve/internal/vuln"
)

// A Project is a checkout, as one ecosystem sees it.
type Project struct {
	Dir string
	// Tree is its files, and Deployment what they say it installs and runs.
	Tree       *source.Tree
	Deployment *deploy.Deployment
	// Groups holds each subproject's packages.
	Groups []inventory.Group
	// Distrust is set when no marker file may keep a folder from being read.
	Distrust bool
}

// An Analyzer decides which findings the project's code can reach.
type Analyzer interface {
	// Analyze returns one verdict for each finding, in order, without its
	// recommended action. Code that cannot be read makes verdicts undecided; an
	// error means that nothing could be analysed.
	Analyze(ctx context.Context, project Project, findings []vuln.Finding) ([]vuln.Verdict, error)
}
