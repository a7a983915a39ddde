package symbols

import (
	"archive/zip"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"salve/internal/lang/java/classfile"
	"salve/internal/lang/java/code"
)

// The limits on one member of an archive, and on all that is unpacked from it.
const (
	maxMemberBytes   = 256 << 20
	maxUnpackedBytes = 4 << 30
)

var errTooLarge = errors.New("it is too large")

// An archive is one release's jar, of classes or of sources.
type archive struct {
	version string
	file    io.Closer
	members map[string]*zip.File
	// unpacked counts the bytes read so far.
	unpacked uint64
	// declared holds the classes that were looked up by name, with nil for one that is not here.
	declared map[string]*code.Class
}

func openArchive(file, version string) (*archive, error) {
	reader, err := zip.OpenReader(file)
	if err != nil {
		return nil, err
	}
	a := &archive{version: version, file: reader, members: map[string]*zip.File{}, declared: map[string]*code.Class{}}
	for _, member := range reader.File {
		if !strings.HasSuffix(member.Name, "/") {
			a.members[member.Name] = member
		}
	}
	return a, nil
}

func (a *archive) close() { _ = a.file.Close() } // it was only read

// read returns nil for a member that is not there.
func (a *archive) read(name string, limit uint64) ([]byte, error) {
	member := a.members[name]
	if member == nil {
		return nil, nil
	} else if member.UncompressedSize64 > limit || a.unpacked > maxUnpackedBytes {
		return nil, errTooLarge
	}
	a.unpacked += member.UncompressedSize64
	content, err := member.Open() // it gives no more than the stated size
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// class returns nil for one that is not in the archive, or cannot be read.
func (a *archive) class(name string) *code.Class {
	class, known := a.declared[name]
	if !known {
		data, _ := a.read(slashed(name)+".class", classfile.MaxBytes)
		class, _ = classfile.Read(data, false)
		a.declared[name] = class
	}
	return class
}

// membersOf returns the paths that either archive has, in order.
func membersOf(before, after *archive) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before.members)), maps.Keys(after.members))
	slices.Sort(names)
	return slices.Compact(names)
}

func slashed(class string) string { return strings.ReplaceAll(class, ".", "/") }
