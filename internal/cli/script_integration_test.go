//go:build integration

package cli

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// TestIntegrationScripts passes the user's environment on, for its package
// index, proxy and certificate settings.
func TestIntegrationScripts(t *testing.T) {
	runScripts(t, "testdata/integration", slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SALVE_")
	})...)
}
