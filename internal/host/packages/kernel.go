package packages

import (
	"regexp"
	"slices"
)

// kernelName matches the packages that hold a kernel or its modules, or that stand
// for the newest one. A name may carry a series, as Amazon Linux's kernel6.12 does.
var kernelName = regexp.MustCompile(`^(` +
	`kernel-?[0-9.]*(-(rt|uek\w*|\d+k|debug|lt|ml|plus|longterm|zfcpdump))*(-core|-modules.*|-uki-virt)?` +
	`|linux-(image|modules)-.*|linux-(generic|virtual).*|(proxmox|pve)-kernel-\d.*|raspberrypi-kernel)$`)

// IsKernel reports whether a package's upgrade takes effect by booting a new
// kernel. The kernel's headers and tools are not such packages.
func IsKernel(name string) bool { return kernelName.MatchString(name) }

// Kernel reports whether the update is of a kernel.
func (u Update) Kernel() bool {
	return slices.ContainsFunc(u.Fixes, func(fix Package) bool { return IsKernel(fix.Name) })
}
