package layout

import (
	"archive/zip"
	"fmt"
	"path"
	"regexp"
	"strings"

	"salve/internal/lists"
)

// The compressed sizes past which a member is not worth fetching.
const (
	// maxExtension keeps all but a few extension modules readable, since their strings
	// say which Python they can call.
	maxExtension = 48 << 20
	// maxUncertain is for a file that only its name or size shows to be a library or a program.
	maxUncertain = 1 << 20
)

var (
	library = regexp.MustCompile(`(?i)\.(dll|dylib|a|lib|cubin|bc|so(\.\d+)+)$|\.libs/[^/]+\.so$`)
	header  = regexp.MustCompile(`(^|/)include/.*\.(h|hh|hpp|cuh|inl)$`)
	// abiTag marks an extension module, whatever its name starts with.
	abiTag = regexp.MustCompile(`\.(cpython-|abi3|pypy|cp\d)`)
)

// IsBulk reports whether a wheel's member can be left unread: it is a native library,
// a header or a program, which Python cannot import, or a very large extension module.
func IsBulk(member *zip.FileHeader) bool {
	folder, file := wheelPlace(member.Name)
	base, size := path.Base(file), member.CompressedSize64
	switch ext := path.Ext(base); {
	case folder != SiteDir || !member.Mode().IsRegular() || path.Clean(file) != file || !isPlainPath(file):
		return false
	case library.MatchString(file), header.MatchString(file):
		return true
	case ext == ".so" && strings.HasPrefix(base, "lib") && !abiTag.MatchString(base), ext == ".exe", ext == "" && !strings.Contains(file, ".dist-info/"):
		return size > maxUncertain
	default:
		return (ext == ".so" || ext == ".pyd") && size > maxExtension
	}
}

// isPlainPath leaves any other to be judged when it is unpacked.
func isPlainPath(file string) bool {
	return !path.IsAbs(file) && !strings.HasPrefix(file, "../") && !strings.ContainsAny(file, "\\:\x00")
}

// AddUnread lists the members that were not fetched among a release's files. They are not on
// disk, so a module among them is code that could not be read as soon as it is imported.
func (r *Release) AddUnread(members []*zip.FileHeader) {
	r.Unread = map[string]string{}
	for _, member := range members {
		_, file := wheelPlace(member.Name)
		r.Files, r.Unread[file] = append(r.Files, file), Checksum(int64(member.UncompressedSize64), member.CRC32)
		// Such a library holds the code of an extension module that is only a stub.
		if base := path.Base(file); strings.Contains(base, "python") && !header.MatchString(file) && !abiTag.MatchString(base) {
			r.doubt("its native library " + file + " was not downloaded")
		}
	}
	r.Files = lists.Set(r.Files)
}

// Checksum returns what stands for the content of an unread file.
func Checksum(size int64, crc32 uint32) string { return fmt.Sprintf("%d:%08x", size, crc32) }
