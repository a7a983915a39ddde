package packages

import (
	"strings"
	"testing"
)

func TestKernelsByName(t *testing.T) {
	for want, names := range map[bool]string{
		true: "kernel kernel-core kernel-modules-extra kernel6.12 kernel6.12-modules-extra kernel-rt-core kernel-uek kernel-64k-debug-core kernel-ml kernel-uki-virt " +
			"linux-image-amd64 linux-image-6.1.0-30-cloud-amd64 linux-modules-6.8.0-51-generic linux-generic-hwe-24.04 proxmox-kernel-6.8",
		false: "kernel-headers kernel6.12-headers kernel-tools kernel6.12-tools kernel-devel kernel-srpm-macros kernelshark linux-libc-dev linux-headers-amd64 linux-perf",
	} {
		for name := range strings.FieldsSeq(names) {
			if IsKernel(name) != want {
				t.Errorf("%s: want %v", name, want)
			}
		}
	}
}
