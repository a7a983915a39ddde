package hostcve

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/host/packages"
	"salve/internal/lists"
	"salve/internal/vuln"
)

// work is an item's Data.
type work struct {
	packages.Update
	// Units have its files loaded, and Services are those that it ships.
	Units    []string `json:"units,omitempty"`
	Services []string `json:"services,omitempty"`
	key      string
}

func workOf(items []harness.Item) ([]work, error) {
	all := make([]work, len(items))
	for i, item := range items {
		if err := json.Unmarshal(item.Data, &all[i]); err != nil {
			return nil, fmt.Errorf("the record of %s is damaged: %w", item.ID, err)
		}
		for _, fix := range all[i].Fixes {
			if err := fix.Check(); err != nil {
				return nil, err
			}
		}
		all[i].key = item.Key()
	}
	return all, nil
}

func bareItem(u packages.Update) harness.Item {
	return harness.Item{ID: u.ID, Packages: packages.Names(u.Fixes)}
}

// Scan returns an item for each advisory and source package. Once the work has
// begun it only has to say which are left.
func (t *target) Scan(ctx context.Context) ([]harness.Item, error) {
	installed, err := t.manager.Installed(ctx)
	if err != nil {
		return nil, err
	}
	updates, err := t.pending(ctx, installed)
	if err != nil {
		return nil, fmt.Errorf("cannot tell what is pending on %s: %w", t.host.Name(), err)
	}
	if t.baseline == nil {
		return t.plan(ctx, installed, updates)
	}
	return lists.Map(updates, bareItem), nil
}

func (t *target) plan(ctx context.Context, installed packages.Inventory, updates []packages.Update) ([]harness.Item, error) {
	s := survey{target: t, installed: installed}
	owners := slices.DeleteFunc(slices.Clone(installed.Packages), func(p packages.Package) bool { return !t.Settings.ownsData(p) })
	outdated := slices.Clone(owners)
	for _, u := range updates {
		outdated = append(outdated, s.current(u)...)
	}
	var group errgroup.Group
	group.Go(func() (err error) {
		if s.files, err = t.manager.Files(ctx, slices.Compact(outdated)); err == nil {
			s.processes, err = t.host.ProcessesUsing(ctx, s.filesOf(outdated))
		}
		return err
	})
	described, err := t.manager.Describe(ctx, installed, updates)
	if err := cmp.Or(err, group.Wait()); err != nil {
		return nil, fmt.Errorf("cannot tell what is pending on %s: %w", t.host.Name(), err)
	}
	for _, note := range described.Notes {
		t.note(note)
	}
	s.dataUnits = unitsOf(host.Using(s.processes, s.filesOf(owners)))
	if err := t.rate(ctx, described.Updates); err != nil {
		return nil, err
	}
	dormant, err := s.findDormant(ctx, described.Updates)
	if err != nil {
		return nil, fmt.Errorf("cannot tell what waits for a reboot on %s: %w", t.host.Name(), err)
	}
	updates = append(described.Updates, dormant...)

	scores := make([]*vuln.Advisory, len(updates))
	for i, u := range updates {
		scores[i] = &vuln.Advisory{ID: u.ID, Aliases: slices.Concat(u.CVEs, u.MayFix), Severity: u.Severity}
	}
	if t.Scorer != nil {
		if err := t.Scorer.Enrich(ctx, scores); err != nil {
			return nil, err
		}
	}
	var items []harness.Item
	for i, u := range updates {
		item, err := s.item(u, *scores[i])
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if !t.host.HasChecks() && len(items) > 0 {
		t.note("no health check is given, so only running units and listening ports, configurations and a new login are checked")
	}
	unmatched, err := t.unmatched(ctx, installed, updates)
	return append(items, unmatched...), err
}

// A survey is what a plan is made from.
type survey struct {
	*target
	installed packages.Inventory
	files     map[string][]string
	processes []host.Process
	// dataUnits run the packages that own data.
	dataUnits []string
	// stale has, by source package, the units that run files which were since replaced.
	stale map[string][]string
}

// current returns the installed packages that an update concerns.
func (s survey) current(u packages.Update) []packages.Package {
	var all []packages.Package
	for _, fix := range u.Fixes {
		if p, found := s.installed.Newest(fix); found {
			all = append(all, p)
		}
	}
	return all
}

func (s survey) filesOf(all []packages.Package) []string {
	var files []string
	for _, name := range packages.Names(all) {
		files = append(files, s.files[name]...)
	}
	return files
}

func (s survey) item(u packages.Update, score vuln.Advisory) (harness.Item, error) {
	current := s.current(u)
	var files []string
	if !u.Installed { // Otherwise only the reboot is left to do.
		files = s.filesOf(current)
	}
	users := host.Using(s.processes, files)
	w := work{Update: u, Units: unitsOf(users)}
	for _, file := range files {
		if strings.HasSuffix(file, ".service") && strings.HasSuffix(path.Dir(file), "lib/systemd/system") {
			w.Services = append(w.Services, path.Base(file))
		}
	}
	restarts := s.host.PlanRestarts(w.Units)
	ownsData := !u.Installed && slices.ContainsFunc(current, s.Settings.ownsData)

	item := bareItem(u)
	item.Title, item.Aliases, item.Severity = u.Title, u.CVEs, string(u.Severity)
	item.Category, item.Ties = string(s.installed.Format), []string{"source:" + u.Source}
	item.Reboot = rebootGroup(u)
	if len(restarts.Unsafe) > 0 {
		item.Reboot = cmp.Or(item.Reboot, groupSystem)
	}
	item.Alone = ownsData || lists.Overlap(restarts.Restarted, s.dataUnits)
	item.Skip = s.skip(u, current)
	var reasons []string
	item.Risk, reasons = risk(score, users)
	item.Notes = []string{strings.Join(reasons, ", ")}
	for _, note := range []struct {
		text  string
		units []string
	}{{"restarts ", restarts.Restarted}, {"spares ", restarts.Spared}, {"only a reboot renews ", restarts.Unsafe}} {
		if len(note.units) > 0 {
			item.Notes = append(item.Notes, note.text+strings.Join(note.units, ", "))
		}
	}
	if item.Alone {
		item.Notes = append(item.Notes, "goes alone, since it affects a service that owns data")
	}
	if !u.Rated && u.Severity.Rank() < s.Settings.Severity.Rank() {
		item.Notes = append(item.Notes, "passes --severity, since it may be worse than is known")
	}
	if u.Installed {
		s.completeDormant(&item, u)
	}
	var err error
	item.Data, err = json.Marshal(w)
	return item, err
}

// The weights of an item's risk. Known exploitation outranks all else. An EPSS
// of 10% weighs as much as a step of severity.
const (
	weightKEV       = 1000
	weightEPSS      = 100
	weightSeverity  = 10
	weightListening = 15
	weightLoaded    = 5
)

// risk returns an item's place in the order, and the reasons for it.
func risk(a vuln.Advisory, users []host.Process) (float64, []string) {
	score, reasons := float64(weightSeverity*a.Severity.Rank()), []string{string(a.Severity) + " severity"}
	if a.KEV.Listed() {
		score += weightKEV
		reasons = append(reasons, "in CISA KEV")
	}
	if a.EPSS != nil {
		score += weightEPSS * *a.EPSS
		reasons = append(reasons, fmt.Sprintf("EPSS %.1f%%", 100**a.EPSS))
	}
	var running, listening []string
	for _, p := range users {
		if running = append(running, p.Name); p.Listening {
			listening = append(listening, p.Name)
		}
	}
	if len(listening) > 0 {
		score += weightListening
		reasons = append(reasons, "listening in "+abridge(lists.Set(listening), ", "))
	} else if len(running) > 0 {
		score += weightLoaded
		reasons = append(reasons, "loaded by "+abridge(lists.Set(running), ", "))
	}
	return score, reasons
}

func unitsOf(processes []host.Process) []string {
	var units []string
	for _, p := range processes {
		if p.Unit != "" {
			units = append(units, p.Unit)
		}
	}
	return lists.Set(units)
}
