// Package pydist reads Python distributions on disk, installed or unpacked,
// without running any of them.
package pydist

// A Distribution is one release of a Python package, laid out as it would be
// in site-packages.
type Distribution struct {
	// Name is normalised.
	Name    string
	Version string
	// Root is the absolute path of the folder that imports resolve against.
	Root string
	// Files are the distribution's own files under Root, slash-separated and
	// sorted, without its metadata folder or __pycache__.
	Files []string
	// Unread holds those of them that were not downloaded, such as native libraries, each
	// with its size and CRC. They are not on disk.
	Unread map[string]string
	// Requires holds its requirements as PEP 508 strings, markers included.
	Requires []string
	// EntryPoints holds every group, console_scripts too.
	EntryPoints []EntryPoint
	// Scripts are the absolute paths of commands that it ships as files.
	Scripts []string
	// Configures is set when it installs a file under etc/, which is how a plugin
	// can have an application load it.
	Configures bool
	// DirectURL is set when it was installed from a URL or a folder, and so is
	// not known to be the index's release.
	DirectURL string
	// Partial says why Files may not be all the code that an install would
	// hold, such as an sdist that compiles extensions. It is empty otherwise.
	Partial string
	// MetadataFile is the absolute path of the file that gave Name and Version.
	MetadataFile string
}

// An EntryPoint advertises Module, or its attribute Attr, under a name.
type EntryPoint struct {
	Group, Name, Module, Attr string
}
