package inventory

import (
	"path"
	"slices"
	"strings"
)

// sampleFolders hold the input of tests, which may be broken on purpose.
var sampleFolders = strings.Fields("test tests testdata test-data test_data __tests__ fixtures __fixtures__ test-fixtures")

// excuseSamples keeps files that nobody installs from counting as faults in
// production: the input of tests, and the templates of project generators.
func (inv *Inventory) excuseSamples() {
	for i := range inv.Unchecked {
		if u := &inv.Unchecked[i]; isSample(u.File) {
			u.Dev = true
		}
	}
}

func isSample(file string) bool {
	return strings.Contains(file, "{{") || slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(folder string) bool {
		return slices.Contains(sampleFolders, strings.ToLower(folder))
	})
}
