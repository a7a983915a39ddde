package hostcve

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/host/packages"
	"salve/internal/lists"
)

// An update is dormant while it is installed and the host still runs the old code.
// The package manager calls it done, and the host is as vulnerable as before.

const causeNotRestarted = "not_restarted"

// findDormant returns the dormant updates that are not among the pending ones: what
// earlier runs left for a reboot, and what was installed by other means.
func (s *survey) findDormant(ctx context.Context, pending []packages.Update) ([]packages.Update, error) {
	text, err := s.shell.Output(ctx, `cat /run/reboot-required.pkgs 2>/dev/null; echo; echo @; cat "$1"/* 2>/dev/null; :`, owedDir)
	if err != nil {
		return nil, err
	}
	required, records, _ := strings.Cut(text, "\n@\n")
	asking := strings.Fields(required)
	staleUnits, replaced, err := s.findStale(ctx, records != "")
	if err != nil {
		return nil, err
	}
	for _, name := range asking {
		replaced = append(replaced, s.installed.Named(name)...)
	}
	others, err := s.manager.Dormant(ctx, s.installed, replaced)
	if err != nil {
		return nil, err
	}

	var dormant []packages.Update
	add := func(u packages.Update) {
		if !slices.ContainsFunc(slices.Concat(pending, dormant), func(other packages.Update) bool { return other.ID == u.ID && other.Source == u.Source }) {
			dormant = append(dormant, u)
		}
	}
	for line := range strings.Lines(records) {
		w, ok := owedWork(line)
		inPlace := ok && len(s.current(w.Update)) > 0 && len(s.installed.Lacks(w.Fixes)) == 0
		if inPlace && (rebootGroup(w.Update) != "" || lists.Overlap(w.Units, staleUnits) || lists.Overlap(packages.Names(w.Fixes), asking)) {
			w.Installed, w.Reboot = true, true
			add(w.Update)
		}
	}
	recorded := slices.Clone(dormant)
	for _, u := range others {
		// An update of the same package that this run applies renews the same processes.
		renewed := slices.ContainsFunc(pending, func(other packages.Update) bool {
			return other.Source == u.Source && s.skip(other, s.current(other)) == nil
		})
		if !renewed && !slices.ContainsFunc(recorded, func(other packages.Update) bool { return other.Source == u.Source || other.Kernel() && u.Kernel() }) {
			restarts := s.host.PlanRestarts(s.stale[u.Source])
			u.Reboot = u.Reboot || len(restarts.Unsafe)+len(restarts.Spared) > 0 || lists.Overlap(packages.Names(u.Fixes), asking)
			add(u)
		}
	}
	return dormant, nil
}

// owedWork reads a line that recordOwed wrote.
func owedWork(line string) (work, bool) {
	var item harness.Item
	if json.Unmarshal([]byte(line), &item) != nil {
		return work{}, false
	}
	all, err := workOf([]harness.Item{item})
	if err != nil {
		return work{}, false
	}
	all[0].Title, all[0].CVEs = item.Title, item.Aliases
	return all[0], true
}

// findStale returns the units that run replaced code, and the packages that it came
// from. It also sorts those units into s.stale. The units are looked for only if a
// process has such a file loaded, or if they are wanted anyway.
func (s *survey) findStale(ctx context.Context, wanted bool) (units []string, replaced []packages.Package, err error) {
	users := map[string][]string{}
	for _, p := range s.processes {
		for _, file := range p.Stale {
			for _, name := range libraryNames(file) {
				users[name] = append(users[name], p.Unit)
			}
		}
	}
	if len(users) == 0 && !wanted {
		return nil, nil, nil
	}
	if units, err = s.host.StaleUnits(ctx); err != nil {
		return nil, nil, err
	}
	var files []string
	for file := range users {
		if users[file] = lists.Common(users[file], units); len(users[file]) > 0 {
			files = append(files, file)
		}
	}
	if len(files) == 0 {
		return units, nil, nil
	}
	owners, err := s.manager.Owners(ctx, files)
	s.stale = map[string][]string{}
	for _, file := range lists.Set(files) {
		for _, p := range s.installed.Named(owners[file]) {
			s.stale[p.Source] = lists.Set(s.stale[p.Source], users[file])
			replaced = lists.AppendNew(replaced, p)
		}
	}
	return units, replaced, err
}

// libraryNames returns a file's path, and for a library also that of its soname.
// An upgrade takes libssl.so.3.0.1 away, and leaves libssl.so.3.
func libraryNames(file string) []string {
	stem, version, versioned := strings.Cut(path.Base(file), ".so.")
	major, _, minor := strings.Cut(version, ".")
	if !versioned || !minor {
		return []string{file}
	}
	return []string{file, path.Join(path.Dir(file), stem+".so."+major)}
}

// completeDormant completes the item of a dormant update. If reboots are allowed it becomes a
// change that installs nothing, and waits for its group's reboot like any other.
func (s survey) completeDormant(item *harness.Item, u packages.Update) {
	detail := "it is installed, and in force only after a reboot"
	if units := s.stale[u.Source]; len(units) > 0 {
		detail = "it is installed, and the old code still runs in " + abridge(units, ", ")
	}
	item.Notes = append(item.Notes, detail)
	switch {
	case item.Skip != nil:
	case item.Reboot == "":
		item.Skip = &harness.Failure{Outcome: harness.NotAttempted, Cause: causeNotRestarted, Detail: detail}
	case !s.session.MayReboot:
		item.Skip = &harness.Failure{Outcome: harness.NeedsReboot, Detail: detail}
	}
}
