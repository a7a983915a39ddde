package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/lang/java"
	"salve/internal/notes"
	"salve/internal/reach"
	"salve/internal/status"
	"salve/internal/vuln"
)

// askInProcess analyses a project once, and looks for a route to each method. The time is that of the analysis.
func (b *bench) askInProcess(ctx context.Context, dir string, asked coverage) (answer, error) {
	builtIn, err := notes.Load(notes.Dialects{java.Ecosystem: java.Language.Notes})
	if err != nil {
		return answer{}, err
	}
	parts, err := java.Language.Open(lang.Config{CacheDir: b.cacheDir(), Notes: builtIn, Status: status.Discard})
	if err != nil {
		return answer{}, err
	}
	found, err := inventory.Scan(ctx, inventory.Options{Dir: dir, Readers: []inventory.Reader{parts.Files}})
	if err != nil {
		return answer{}, err
	}
	var findings []vuln.Finding
	for _, pkg := range found.Packages() {
		if !pkg.Dev {
			findings = append(findings, vuln.Finding{Advisory: vuln.Advisory{ID: madeUpID(len(findings))}, Package: pkg})
		}
	}
	driver, start := &reach.Driver{FrontEnd: parts.FrontEnd, Notes: builtIn}, time.Now()
	if _, err := driver.Analyze(ctx, reach.Project{Tree: found.Tree, Deployment: found.Deployment, Groups: found.Groups}, findings); err != nil {
		return answer{}, err
	}
	said := answer{dismissed: map[method]bool{}, took: time.Since(start)}
	for _, m := range slices.Concat(asked.ran, asked.never) {
		said.dismissed[m] = !slices.ContainsFunc(driver.Routes(ctx, m.symbol), func(r reach.Route) bool { return len(r.Steps) > 0 })
	}
	return said, ctx.Err()
}

func madeUpID(i int) string { return fmt.Sprint("x_ORACLE-", i+1) }
