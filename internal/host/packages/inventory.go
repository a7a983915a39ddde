package packages

import (
	"cmp"
	"fmt"
	"slices"
)

// An Inventory is the packages installed on a host, or some of them.
type Inventory struct {
	Format   Format    `json:"format"`
	Packages []Package `json:"packages"`
}

// Named returns the installed packages of that name.
func (v Inventory) Named(name string) []Package {
	var found []Package
	for _, p := range v.Packages {
		if p.Name == name {
			found = append(found, p)
		}
	}
	return found
}

// Newest returns the highest installed version that a package would replace.
func (v Inventory) Newest(like Package) (newest Package, found bool) {
	for _, p := range v.Packages {
		if sameSlot(p, like) && (!found || v.Format.Compare(p.Version, newest.Version) > 0) {
			newest, found = p, true
		}
	}
	return newest, found
}

// Has reports whether that very build is installed.
func (v Inventory) Has(build Package) bool {
	return slices.ContainsFunc(v.Packages, func(p Package) bool {
		return p.Name == build.Name && p.Arch == build.Arch && p.Version == build.Version
	})
}

// Lacks returns the installed packages that are older than their fix, or broken.
func (v Inventory) Lacks(fixes []Package) []Package {
	var old []Package
	for _, fix := range fixes {
		if p, found := v.Newest(fix); found && (p.Broken || v.Format.Compare(p.Version, fix.Version) < 0) {
			old = append(old, p)
		}
	}
	return old
}

// sameSlot reports whether one package would replace the other. Builds for two
// processors live side by side, but either may become independent of them.
func sameSlot(a, b Package) bool {
	independent := func(arch string) bool { return arch == "noarch" || arch == "all" }
	return a.Name == b.Name && (a.Arch == b.Arch || independent(a.Arch) || independent(b.Arch))
}

// A Change replaces a package. From is zero for one that is added, and To for
// one that is removed.
type Change struct {
	From Package `json:"from,omitzero"`
	To   Package `json:"to,omitzero"`
	// By names the package that causes a removal, where that is known.
	By string `json:"by,omitempty"`
}

// Name is the name of the package that changes.
func (c Change) Name() string { return cmp.Or(c.From.Name, c.To.Name) }

// Adds reports whether the change replaces nothing.
func (c Change) Adds() bool { return c.From.Name == "" }

// Removes reports whether nothing takes the package's place.
func (c Change) Removes() bool { return c.To.Name == "" }

func (c Change) String() string {
	switch {
	case c.Adds():
		return c.To.String() + " added"
	case c.Removes():
		return c.From.String() + " removed"
	}
	return fmt.Sprintf("%s changed to %s", c.From, c.To.Version)
}

// Diff returns the changes that lead from one inventory to another.
func Diff(before, after Inventory) []Change {
	gone, come := missingFrom(after, before), missingFrom(before, after)
	var changes []Change
	for _, from := range gone {
		change := Change{From: from}
		if i := slices.IndexFunc(come, func(p Package) bool { return sameSlot(p, from) }); i >= 0 {
			change.To = come[i]
			come = slices.Delete(come, i, i+1)
		}
		changes = append(changes, change)
	}
	for _, to := range come {
		changes = append(changes, Change{To: to})
	}
	return changes
}

func missingFrom(v, wanted Inventory) []Package {
	type build struct{ name, arch, version string }
	has := make(map[build]bool, len(v.Packages))
	for _, p := range v.Packages {
		has[build{p.Name, p.Arch, p.Version}] = true
	}
	return slices.DeleteFunc(slices.Clone(wanted.Packages), func(p Package) bool { return has[build{p.Name, p.Arch, p.Version}] })
}
