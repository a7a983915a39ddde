package advisory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"salve/internal/lists"
	"salve/internal/vuln"
)

// UpdateNamed is [DB.Update] for ecosystems as a user names them, in any letter case.
func (db *DB) UpdateNamed(ctx context.Context, names []string) ([]SourceStatus, error) {
	known := EcosystemNames()
	var ecosystems []vuln.Ecosystem
	for _, name := range names {
		i := slices.IndexFunc(known, func(candidate string) bool { return strings.EqualFold(candidate, name) })
		if i < 0 {
			return nil, fmt.Errorf("%q is not an ecosystem; use one of %s", name, strings.Join(known, ", "))
		}
		ecosystems = append(ecosystems, vuln.Ecosystem(known[i]))
	}
	return db.Update(ctx, ecosystems)
}

// EcosystemNames returns [Ecosystems] as text.
func EcosystemNames() []string {
	return lists.Map(vuln.Ecosystems(), func(ecosystem vuln.Ecosystem) string { return string(ecosystem) })
}
