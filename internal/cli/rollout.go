package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"salve/internal/fleet"
	"salve/internal/fleet/ansible"
	"salve/internal/host"
	"salve/internal/status"
	"salve/internal/terminal"
)

// rolloutFlags become a run's stages, once its hosts are known.
type rolloutFlags struct {
	canary            string
	wave, maxFailures fleet.Share
}

func (f *remediateFlags) addRolloutFlags(cmd *cobra.Command) {
	f.rollout = &rolloutFlags{wave: fleet.Share{N: 25, Percent: true}, maxFailures: fleet.Share{N: 10, Percent: true}}
	flags := cmd.Flags()
	flags.StringVar(&f.rollout.canary, "canary", "1", "the `HOSTS` that go first: how many, or their names")
	flags.Var(&f.rollout.wave, "wave", "the `SHARE` of the hosts in each wave after that, such as 20 or 10%")
	flags.Var(&f.rollout.maxFailures, "max-failures", "halt once more than this `SHARE` of the hosts has failed")
	f.addClusterFlags(cmd)
}

// arrange sets the run's stages, and returns its targets with the canaries first.
func (f *remediateFlags) arrange(targets []string) ([]string, error) {
	if f.rollout == nil {
		return targets, nil
	}
	if f.rollout.wave.N == 0 {
		return nil, errors.New("--wave must be above 0")
	}
	canaries, err := strconv.Atoi(strings.TrimSpace(f.rollout.canary))
	if err != nil || canaries < 0 {
		names := distinctTargets(strings.FieldsFunc(f.rollout.canary, func(r rune) bool { return r == ',' || r == ' ' }))
		if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(targets, name) }) {
			return nil, status.WithHint(fmt.Errorf("--canary %q is neither a number nor hosts of this run", f.rollout.canary), "the hosts are %s", someTargets(targets))
		}
		canaries, targets = len(names), distinctTargets(slices.Concat(names, targets))
	}
	if len(targets) > 1 {
		f.Stages = &fleet.Stages{Canaries: canaries, Wave: f.rollout.wave, MaxFailures: f.rollout.maxFailures}
	}
	return targets, nil
}

// readInventory returns the hosts that the patterns name, and the ways to them.
func readInventory(paths, patterns []string, console *terminal.Console) ([]string, map[string]host.Route, error) {
	inventory, err := ansible.Read(paths...)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		for _, warning := range inventory.Warnings {
			console.Warn(warning)
		}
	}()
	path := strings.Join(paths, ", ")
	if len(patterns) == 0 {
		return nil, nil, status.WithHint(errors.New("name the inventory's hosts or groups to work on"), "`all` names every host")
	}
	names, err := inventory.Select(patterns...)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	routes := map[string]host.Route{}
	for _, name := range names {
		route, err := inventory.Route(name)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		} else if !route.IsZero() {
			routes[name] = route
		}
	}
	return names, routes, nil
}
