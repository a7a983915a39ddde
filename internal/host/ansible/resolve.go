package ansible

import (
	"errors"
	"fmt"
	"strings"

	"salve/internal/host"
	"salve/internal/status"
)

// Resolve reads inventories. It returns the hosts that the patterns name, and the ways to them.
func Resolve(paths, patterns []string, warn func(string)) ([]string, map[string]host.Route, error) {
	inventory, err := Read(paths...)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		for _, warning := range inventory.Warnings {
			warn(warning)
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
