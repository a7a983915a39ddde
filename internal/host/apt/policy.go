package apt

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/host/packages"
	"salve/internal/vuln"
)

// An offer is what apt's policy says of one installed package.
type offer struct {
	installed packages.Package
	// candidate is the version that the host's pins choose, and security the
	// highest in a security repository.
	candidate, security string
}

// securityRelease matches the release line of Debian's and Ubuntu's security
// repositories, and of those that follow their naming.
var securityRelease = regexp.MustCompile(`(?i)\b[an]=[^,]*-security(,|$)|\bl=[^,]*security`)

// securitySources returns the index files of security repositories, as
// `apt-cache policy` names them.
func securitySources(text string) map[string]bool {
	sources := map[string]bool{}
	var source string
	for line := range strings.Lines(text) {
		switch f := strings.Fields(line); {
		case len(f) < 2 || f[0] == "origin":
		case f[0] != "release":
			source = strings.Join(f[1:], " ")
		case securityRelease.MatchString(strings.TrimSpace(line)):
			sources[source] = true
		}
	}
	return sources
}

// parseOffers reads the version tables of `apt-cache policy PACKAGE...`.
func parseOffers(text, native string, security map[string]bool, installed packages.Inventory) ([]offer, error) {
	bySpec := map[string]packages.Package{}
	for _, p := range installed.Packages {
		if p.Arch == native || p.Arch == "all" {
			bySpec[p.Name] = p
		}
		bySpec[spec(p)] = p
	}
	var offers []offer
	var version string
	for line := range strings.Lines(text) {
		f := strings.Fields(strings.Replace(line, "***", "   ", 1))
		if len(f) == 0 {
			continue
		}
		if line[0] != ' ' {
			p, found := bySpec[strings.TrimSuffix(f[0], ":")]
			if !found {
				return nil, fmt.Errorf("cannot read %.80q in apt's policy", line)
			}
			offers = append(offers, offer{installed: p})
			continue
		}
		if len(offers) == 0 || len(f) < 2 {
			return nil, fmt.Errorf("cannot read %.80q in apt's policy", line)
		}
		switch o := &offers[len(offers)-1]; {
		case f[0] == "Candidate:":
			o.candidate = f[1]
		case !strings.HasPrefix(line, "      "):
			version = f[0]
		case o.security == "" && security[strings.Join(f[1:], " ")]:
			// The table runs from the highest version down.
			o.security = version
		}
	}
	if len(offers) == 0 {
		return nil, errors.New("apt's policy lists no package")
	}
	return offers, nil
}

// Pending returns an update for each source package that a security repository
// has in a higher version.
func (m *Manager) Pending(ctx context.Context, installed packages.Inventory, refresh bool) ([]packages.Update, error) {
	if refresh {
		if err := m.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	text, err := m.policy(ctx, installed.Packages)
	if err != nil {
		return nil, err
	}
	return parsePending(text, installed)
}

// policy returns the text that parsePolicy reads.
func (m *Manager) policy(ctx context.Context, all []packages.Package) (string, error) {
	return m.shell.Output(ctx, `set -e
		dpkg --print-architecture; echo @; apt-cache policy; echo @
		apt-cache policy -- "$@"`, specs(all)...)
}

func parsePolicy(text string, installed packages.Inventory) ([]offer, error) {
	parts := strings.SplitN(text, "\n@\n", 3)
	if len(parts) != 3 {
		return nil, fmt.Errorf("cannot read apt's policy: %.80q", text)
	}
	security := securitySources(parts[1])
	if len(security) == 0 {
		return nil, errors.New("none of apt's sources is a security repository, so it cannot tell what is pending; add your release's -security suite")
	}
	return parseOffers(parts[2], parts[0], security, installed)
}

func parsePending(text string, installed packages.Inventory) ([]packages.Update, error) {
	offers, err := parsePolicy(text, installed)
	if err != nil {
		return nil, err
	}
	var updates []packages.Update
	for _, o := range offers {
		if o.security == "" || packages.Deb.Compare(o.security, o.installed.Version) <= 0 {
			continue
		}
		fix := packages.Package{Name: o.installed.Name, Arch: o.installed.Arch, Version: o.security}
		if err := fix.Check(); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(updates, func(u packages.Update) bool { return u.Source == o.installed.Source })
		if i < 0 {
			i = len(updates)
			updates = append(updates, packages.Update{ID: o.installed.Source + "_" + o.security, Source: o.installed.Source, Severity: vuln.SeverityUnknown, Latest: true})
		}
		u := &updates[i]
		u.Fixes, u.Latest = append(u.Fixes, fix), u.Latest && o.candidate == o.security
		if o.installed.Held {
			u.Held = fix.Name + " is on hold"
		} else if o.candidate == "(none)" || packages.Deb.Compare(o.candidate, o.security) < 0 {
			u.Held = "a pin holds " + fix.Name + " back"
		}
	}
	slices.SortFunc(updates, func(a, b packages.Update) int { return strings.Compare(a.ID, b.ID) })
	return updates, nil
}
