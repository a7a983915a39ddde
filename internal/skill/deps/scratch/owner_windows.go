package scratch

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do: a new file takes its folder's access rules.
func keepOwner(*os.File, fs.FileInfo) {}
