//go:build integration && linux && dnf5

package hostcve_test

import (
	"testing"

	"salve/internal/host/hosttest"
)

func TestDNF5SoaksAndLosesNobodysFiles(t *testing.T) {
	o := newOperator(t, hosttest.DNF5).with(gatedApp("true"), exitsLate)
	o.defaults = true
	o.runs("revert", o.amidOthers("--package", "app").exits(0).Run).exits(0).losesNothing()
	o.patch("--package", "late").blames("late", "service_down", "late.service: has failed")
}
