package lockfile

import (
	"path"
	"slices"
	"strings"
)

var (
	testFolders   = strings.Fields("test tests testdata test-data test_data __tests__ fixtures __fixtures__ test-fixtures")
	vendorFolders = strings.Fields("vendor vendors _vendor vendored _vendored third_party third-party thirdparty 3rdparty extern external")
	// docsFolders hold documents and reports, which the product does not serve.
	docsFolders = strings.Fields("doc docs htmlcov coverage")
)

// IsTestInput reports whether a file lies in a folder of tests. It may be broken on purpose.
func IsTestInput(file string) bool { return FolderNamed(file, testFolders) != "" }

// IsForDevelopers reports whether a copy of a package lies among tests or documents.
func IsForDevelopers(file string) bool {
	return IsTestInput(file) || FolderNamed(file, docsFolders) != ""
}

// VendorFolder returns the folder of copied code that a file lies in, or "".
func VendorFolder(file string) string { return FolderNamed(file, vendorFolders) }

// FolderNamed returns the topmost folder above a file that has one of these names
// in any letter case, or "".
func FolderNamed(file string, names []string) string {
	folders := strings.Split(path.Dir(file), "/")
	at := slices.IndexFunc(folders, func(folder string) bool { return slices.Contains(names, strings.ToLower(folder)) })
	return path.Join(folders[:at+1]...)
}
