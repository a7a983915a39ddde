package deploy

import (
	"path"
	"runtime"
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

// LinuxImage returns an image that the project ships in, if neither the images nor its files show that it also runs on Windows.
func (d *Deployment) LinuxImage(files []string) (Image, bool) {
	own := slices.IndexFunc(d.Images, func(image Image) bool {
		return image.Stage == Run && strings.Contains(strings.ToLower(image.File), "dockerfile")
	})
	if own < 0 || runtime.GOOS == "windows" || slices.ContainsFunc(d.Images, Image.IsWindows) ||
		slices.ContainsFunc(files, func(file string) bool { return !IsForDevelopment(file) && IsForWindows(file) }) {
		return Image{}, false
	}
	return d.Images[own], true
}
