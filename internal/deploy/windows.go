package deploy

import (
	"path"
	"slices"
	"strings"
)

// IsForWindows reports whether a file's name shows that the project is started on Windows.
func IsForWindows(file string) bool {
	name := strings.ToLower(path.Base(file))
	return name == "web.config" || slices.Contains([]string{".bat", ".cmd", ".ps1"}, path.Ext(name))
}

// IsWindows reports whether an image is one of Windows.
func (i Image) IsWindows() bool {
	return slices.ContainsFunc([]string{"windows", "nanoserver", "servercore"}, func(word string) bool { return strings.Contains(i.Name+i.Tag+i.Platform, word) })
}
