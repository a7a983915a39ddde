package apt

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/host/packages"
	"salve/internal/vuln"
)

// Each kernel release is a package of its own, such as linux-image-6.1.0-30-amd64.
// What apt upgrades is a meta package that depends on the newest, has another source
// package than the kernel's headers and tools, and has no changelog of the kernel.

var (
	imageName = regexp.MustCompile(`^linux-image-(?:unsigned-)?((\d[^-]*(?:-\d+)?)-(.+?))(?:-unsigned)?$`)
	// kernelSource matches the source packages of kernels, their headers and their tools.
	kernelSource = regexp.MustCompile(`^linux($|-(\d|signed|meta|latest|hwe|aws|azure|gcp|gke|ibm|kvm|lowlatency|nvidia|oem|oracle|raspi))`)
)

// An image is one release of a kernel.
type image struct {
	packages.Package
	// release is what uname prints, and is made of the other two.
	release, abi, flavour string
}

func imageOf(p packages.Package) (image, bool) {
	parts := imageName.FindStringSubmatch(p.Name)
	if parts == nil || strings.Contains(parts[3], "dbg") {
		return image{}, false
	}
	return image{p, parts[1], parts[2], parts[3]}, true
}

// origin returns the source package under which advisories list the image. Signed
// images come from linux-signed-ARCH in Debian, and linux-signed[-FLAVOUR] in Ubuntu.
func (i image) origin() string {
	return strings.TrimSuffix(strings.Replace(i.Source, "-signed", "", 1), "-"+i.Arch)
}

// newestImage looks among those of a flavour, or with none among all.
func newestImage(installed packages.Inventory, flavour string) (newest image, found bool) {
	for _, p := range installed.Packages {
		if i, ok := imageOf(p); ok && cmp.Or(flavour, i.flavour) == i.flavour && (!found || packages.Deb.Compare(i.Version, newest.Version) > 0) {
			newest, found = i, true
		}
	}
	return newest, found
}

// newImages returns the packages that a meta package's upgrade adds, of which one has
// the kernel's changelog: Ubuntu's modules, or Debian's image. If apt cannot plan
// the upgrade there are none, and the upgrade itself will say why.
func (m *Manager) newImages(ctx context.Context, installed packages.Inventory, u packages.Update) []packages.Package {
	changes, _ := m.Preview(ctx, installed, packages.Request{Updates: []packages.Update{u}, Minimal: true})
	var modules, images []packages.Package
	for _, c := range changes {
		if i, ok := imageOf(c.To); ok && c.Adds() {
			images = append(images, c.To)
			if at := slices.IndexFunc(changes, func(c packages.Change) bool { return c.To.Name == "linux-modules-"+i.release }); at >= 0 {
				modules = append(modules, changes[at].To)
			}
		}
	}
	return append(modules, images...)
}

// shareKernelCVEs keeps the kernel's CVEs from being the headers' alone, whose
// upgrade fixes nothing. A kernel of the same version surely has those fixes.
func shareKernelCVEs(updates []packages.Update) {
	for _, headers := range updates {
		if headers.Kernel() || !kernelSource.MatchString(headers.Source) {
			continue
		}
		for i := range updates {
			switch u := &updates[i]; {
			case !u.Kernel():
			case u.Fixes[0].Version == headers.Fixes[0].Version:
				u.CVEs = packages.CVEs(strings.Join(slices.Concat(u.CVEs, headers.CVEs), " "))
			default:
				u.MayFix = append(u.MayFix, headers.CVEs...)
			}
		}
	}
}

var (
	metaVersion = regexp.MustCompile(`(?m)^Version: (\S+)$`)
	metaDepends = regexp.MustCompile(`(?m)^Depends: .*?\b(linux-image-\d[^\s,]*)`)
)

// strandedKernel returns the newer kernel of a host that has no meta package, for
// which apt would never list one.
func (m *Manager) strandedKernel(ctx context.Context, installed packages.Inventory) ([]packages.Update, error) {
	current, found := newestImage(installed, "")
	if !found || slices.ContainsFunc(installed.Packages, func(p packages.Package) bool {
		return strings.HasPrefix(p.Name, "linux-image-") && !imageName.MatchString(p.Name)
	}) {
		return nil, nil
	}
	meta := packages.Package{Name: "linux-image-" + current.flavour, Arch: current.Arch}
	text, err := m.shell.Output(ctx, `apt-cache show --no-all-versions -- "$1" 2>/dev/null || :`, meta.Name)
	version, depends := metaVersion.FindStringSubmatch(text), metaDepends.FindStringSubmatch(text)
	if version == nil || depends == nil {
		return nil, err
	}
	offered, ok := imageOf(packages.Package{Name: depends[1]})
	if meta.Version = version[1]; !ok || packages.Deb.Compare(offered.abi, current.abi) <= 0 {
		return nil, nil
	}
	return []packages.Update{{
		ID: meta.Name + "_" + meta.Version, Source: meta.Name, Fixes: []packages.Package{meta},
		Title: "kernel update", Severity: vuln.SeverityUnknown, HeldBy: packages.NoMetaPackage,
		Held: fmt.Sprintf("the kernel %s is out, and %s is not installed to bring it in", offered.release, meta.Name),
	}}, meta.Check()
}

// unbootedKernel returns the newest image if an older one is running, and that one.
// A container's kernel is in none of its packages.
func (m *Manager) unbootedKernel(ctx context.Context, installed packages.Inventory) (newest, running image, found bool, err error) {
	if _, hasKernel := newestImage(installed, ""); !hasKernel {
		return newest, running, false, nil
	}
	release, err := m.shell.Output(ctx, "uname -r")
	for _, p := range installed.Packages {
		if i, ok := imageOf(p); ok && i.release == strings.TrimSpace(release) {
			newest, _ = newestImage(installed, i.flavour)
			return newest, i, newest.release != i.release, nil
		}
	}
	return newest, running, false, err
}
