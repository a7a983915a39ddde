package hostcve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/host/packages"
)

// steps are what a change's actions come to.
type steps struct {
	request packages.Request
	refresh bool
	restart []string
}

func stepsOf(actions []harness.Action, all []work) (steps, error) {
	var s steps
	for _, w := range all {
		s.request.Updates = append(s.request.Updates, w.Update)
	}
	for _, a := range actions {
		switch a.Name {
		case "upgrade_minimal":
			s.request.Minimal = true
		case "upgrade_earlier":
			s.request.Minimal, s.request.Updates = true, earlier(all)
		case "upgrade_with":
			// apt takes a name that ends in a hyphen as an order to remove it.
			name := a.Args["package"]
			if !packages.ValidName(name) || strings.HasSuffix(name, "-") {
				return s, fmt.Errorf("%.80q is not a package name", name)
			}
			s.request.With = append(s.request.With, name)
		case "refresh_metadata":
			s.refresh = true
		case "repair_transaction":
			s.request.Repair = true
		case "restart_service":
			s.restart = append(s.restart, serviceName(a.Args["unit"]))
		case "nobest":
			s.request.NoBest = true
		default:
			return s, fmt.Errorf("there is no action %.80q", a.Name)
		}
	}
	return s, nil
}

// earlier returns the updates that a later one of the same package supersedes.
// Only dnf has several for a package.
func earlier(all []work) []packages.Update {
	latest := packages.Inventory{Format: packages.RPM}
	for _, w := range all {
		latest.Packages = append(latest.Packages, w.Fixes...)
	}
	var updates []packages.Update
	for _, w := range all {
		if !slices.ContainsFunc(w.Fixes, func(fix packages.Package) bool { newest, _ := latest.Newest(fix); return newest == fix }) {
			updates = append(updates, w.Update)
		}
	}
	return updates
}

func serviceName(unit string) string { return strings.TrimSuffix(unit, ".service") + ".service" }

// Permit keeps actions within what the user and the host allow.
func (t *target) Permit(ctx context.Context, a harness.Action, items []harness.Item) error {
	all, err := workOf(items)
	if err != nil {
		return err
	}
	switch a.Name {
	case "upgrade_minimal":
		// The same change again would only trouble the host.
		if slices.ContainsFunc(all, func(w work) bool { return w.Latest }) {
			return errors.New("the advisory's version is the newest, and has been tried")
		}
	case "upgrade_earlier":
		if len(earlier(all)) == 0 {
			return errors.New("the package has no earlier advisory")
		}
	case "upgrade_with":
		installed, err := t.manager.Installed(ctx)
		if err != nil {
			return err
		}
		return t.Settings.mayUpgrade(a.Args["package"], installed)
	case "restart_service":
		unit := serviceName(a.Args["unit"])
		switch plan := t.host.PlanRestarts([]string{unit}); {
		case !slices.Contains(t.baseline.State.Running, unit):
			return fmt.Errorf("%s was not running when the work began", unit)
		case len(plan.Spared) > 0:
			return fmt.Errorf("--no-restart spares %s", unit)
		case len(plan.Restarted) == 0:
			return fmt.Errorf("restarting %s could cut the host off", unit)
		}
	case "nobest":
		if t.manager.Format() != packages.RPM {
			return errors.New("apt has no such option")
		}
	}
	return nil
}

func (s Settings) mayUpgrade(name string, installed packages.Inventory) error {
	present := installed.Named(name)
	if len(present) == 0 {
		return fmt.Errorf("%s is not installed", name)
	}
	switch p := present[0]; {
	case p.Held:
		return fmt.Errorf("%s is on hold", name)
	case matches(s.Exclude, p.Name, p.Source):
		return fmt.Errorf("--exclude-package names %s", name)
	case !s.mayChangeData(p):
		return dataRefusal(p)
	case packages.IsKernel(name) || matches(systemPackages, name):
		return fmt.Errorf("%s needs a reboot, so it waits for its own turn", name)
	}
	return nil
}

// Holds checks one of skill.yaml's invariants.
func (t *target) Holds(ctx context.Context, invariant harness.Action) error {
	switch invariant.Name {
	case "ssh_login":
		// The session began with a login, and each change is verified by one.
		if t.fresh || t.verified != nil && !t.unverified {
			return nil
		}
		return t.host.FreshLogin(ctx)
	case "service_runs":
		unit := serviceName(invariant.Args["unit"])
		r, err := t.host.Run(ctx, host.Cmd("systemctl", "is-active", "--", unit))
		if err == nil && r.Exit != 0 {
			err = fmt.Errorf("%s is %s", unit, r.Summary())
		}
		return err
	case "package_installed":
		installed, err := t.manager.Installed(ctx)
		if name := invariant.Args["package"]; err == nil && len(installed.Named(name)) == 0 {
			err = fmt.Errorf("%s is not installed", name)
		}
		return err
	}
	return fmt.Errorf("there is no invariant %.80q", invariant.Name)
}
