//go:build integration

package cli

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestFixDiffComparesRealReleases(t *testing.T) {
	w := newWorkspace(t)
	// The user's environment has the package index, proxy and certificate settings.
	w.env = slices.Concat(w.env, os.Environ(), []string{"SALVE_HOME=home"})
	examples := examplesDir(t)
	_, call := w.connect(filepath.Join(examples, "shop"), "--advisories", filepath.Join(examples, "advisories"), "--offline=false")
	w.holds(call("fix_diff", map[string]any{"cve_id": "CVE-2018-18074"}), "--- 2.19.1/requests/sessions.py", "+    def should_strip_auth(")
}
