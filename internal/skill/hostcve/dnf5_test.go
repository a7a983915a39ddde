//go:build integration && linux && dnf5

package hostcve_test

import (
	"strings"
	"testing"

	"salve/internal/harness"
	"salve/internal/host/dnf/dnftest"
	"salve/internal/host/hosttest"
)

// These tests need the second image. `make test-dnf5` builds it, and runs them.

func TestDNF5ScansAppliesBisectsAndReverts(t *testing.T) {
	// Fedora still has the older package format, and rpm 6 builds the newer.
	format4 := dnftest.Build{Tags: "%define _rpmformat 4"}
	service := dnftest.Build{Service: true, Files: map[string]string{"/etc/app.conf": "v1"}, Scripts: "%post\necho ${1} >>/var/log/app"}
	newer := service
	newer.Files, newer.Tags = map[string]string{"/etc/app.conf": "v2"}, "Requires: helper"
	o := newOperator(t, hosttest.DNF5).install(
		dnftest.Clean(6), rated("older", "Moderate", "CVE-2026-0001", format4, format4), dnftest.Upgrade("app", service, newer),
		dnftest.Case{Offered: []dnftest.Build{{Name: "helper", Version: "1"}}}, repeated(1, kernel),
		dnftest.BreaksHealth("lib03a"), dnftest.Removes("pushy"), dnftest.Conflicts("blocked"), dnftest.Upgrade("excluded"))
	o.sh(`echo excludepkgs=excluded >>/etc/dnf/dnf.conf; rpm --version | grep -q ' 6\.'`)
	const state = `rpm -qa --qf '%{nevra} %{sha256header} %{sha3_256header} [%{openpgp:pgpsig}]\n' | sort; cat /etc/app.conf`
	before := o.sh(state)

	plan := o.patch("--dry-run").exits(0).ends("older", harness.Planned, "").ends("excluded", harness.NotAttempted, "held")
	if r := plan.item("older"); strings.Join(r.Aliases, " ") != "CVE-2026-0001" || r.Title != "Moderate: older security update" {
		t.Errorf("the erratum is read as %+v", r)
	}
	e := o.patch().exits(1).
		counts(map[harness.Outcome]int{harness.Applied: 8, harness.NeedsReboot: 1, harness.HealthFailure: 1, harness.PolicyViolation: 1, harness.PackageConflict: 1, harness.NotAttempted: 1}).
		ends("lib03a", harness.HealthFailure, "health").ends("pushy", harness.PolicyViolation, "removes").ends("blocked", harness.PackageConflict, "unresolvable")
	o.has("app", "2", "helper", "1", "older", "2", "lib03a", "1", "pushy-tools", "1", "kernel-core", "1 2")
	o.sound()
	o.patch("--dry-run", "--advisory", "CVE-2026-0001").says("CVE-2026-0001 is applied already")

	o.runs("revert", e.Run).exits(0)
	if after := o.sh(state); after != before {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	o.sound()
}

func TestDNF5CuresHardFailures(t *testing.T) {
	newOperator(t, hosttest.DNF5).install(hardCases...).patch(alone...).exits(1).curesHardCases()
}

func TestDNF5RepairsAnInterruptedUpgrade(t *testing.T) {
	repairsTwins(newOperator(t, hosttest.DNF5))
}

func TestDNF5StillOwesAReboot(t *testing.T) { owesAReboot(newOperator(t, hosttest.DNF5)) }
