package golang

import (
	"context"

	"salve/internal/lang/golang/calls"
	"salve/internal/reach"
	"salve/internal/reach/loadable"
)

// Parts implements [reach.Fallback]. Go loads only what it imports, so imports alone
// decide, and no part has any names to search for.
func (u *unit) Parts(ctx context.Context) (parts []loadable.Part) {
	q := u.question
	q.ImportsOnly = true
	a, err := u.frontEnd.read(ctx, q)
	if err != nil {
		return nil
	}
	a.graph = &calls.Graph{}
	if a.weighGaps(); a.blind != nil || a.assumption != "" {
		return nil
	}
	for _, pkg := range u.Required {
		part := loadable.Part{Label: reach.Label(pkg)}
		switch described := a.describe(pkg); {
		case described.Unread != "":
		case described.Phase == reach.Tooling:
			part.Starts = loadable.ByTooling
		case described.Phase == reach.Unreached && a.program.Package("plugin") == nil:
			part.Starts = loadable.Never
		}
		parts = append(parts, part)
	}
	return parts
}
