// Package jar reduces an archive of classes to what the call graph needs: each class without
// its values, and the names in each resource. The result is kept by the archive's content,
// and a class is decoded only when it is asked for.
package jar

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zip"

	"salve/internal/lang/java/classfile"
	"salve/internal/lang/java/code"
	"salve/internal/reach/codec"
)

// The limits on one archive.
const (
	// MaxBytes bounds the file, and maxUnpacked all that is unpacked from it.
	MaxBytes    = 1 << 30
	maxUnpacked = 2 << 30
	maxNesting  = 2
	// An archive may unpack to maxRatio times its size, beyond freeBytes. Real ones seldom pass ten times.
	maxRatio  = 40
	freeBytes = 32 << 20
	// nested parts the names of an archive and of its member.
	nested = "!/"
)

var errTooLarge = errors.New("it unpacks to more than the limit")

// Content is what an archive holds, with the archives in it.
type Content struct {
	Classes   []Entry
	Resources []Resource
	// Unread says of each class or inner archive that could not be read which it is, and why.
	Unread []string
}

// An Entry is one definition of a class. A multi-release jar has several of some.
type Entry struct {
	Name, Super string
	Interfaces  []string
	// Member is its path in the archive.
	Member string
	// Annotated is set if the class itself has an annotation.
	Annotated bool
	encoded   string
}

// Decode returns the class, whose steps have no values.
func (e *Entry) Decode() (*code.Class, error) { return codec.Decode([]byte(e.encoded), classFields) }

// A Jar is an archive that has been reduced.
type Jar struct {
	*Content
	archive func() (*zip.Reader, error)
}

// Open reduces an archive, or takes the result from a cache folder. Read gives its bytes. It is called again if values are asked for.
func Open(ctx context.Context, cacheDir string, read func() ([]byte, error)) (*Jar, error) {
	data, err := read()
	if err != nil {
		return nil, err
	}
	content, err := format.Cached(cacheDir, sha256.Sum256(data), func() (*Content, error) {
		r := &reducer{budget: min(freeBytes+maxRatio*int64(len(data)), maxUnpacked)}
		return &r.Content, r.add(ctx, data, "")
	})
	if err != nil {
		return nil, err
	}
	return &Jar{content, sync.OnceValues(func() (*zip.Reader, error) {
		data, err := read()
		if err != nil {
			return nil, err
		}
		return unzip(data)
	})}, nil
}

func unzip(data []byte) (*zip.Reader, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if errors.Is(err, zip.ErrInsecurePath) { // nothing is written
		err = nil
	}
	return archive, err
}

// WithValues reads a class again, with the values of its steps.
func (j *Jar) WithValues(e *Entry) (*code.Class, error) {
	archive, err := j.archive()
	var data []byte
	for i, name := range strings.Split(e.Member, nested) {
		if i > 0 && err == nil {
			archive, err = unzip(data)
		}
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("%s is gone from its archive", name)
		}
		data, err = unpack(archive.File[at], MaxBytes)
	}
	if err != nil {
		return nil, err
	}
	return classfile.Read(data, true)
}

func unpack(member *zip.File, limit int64) ([]byte, error) {
	if member.UncompressedSize64 > uint64(max(limit, 0)) {
		return nil, errTooLarge
	}
	opened, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	// The reader fails at more than the stated size.
	data := bytes.NewBuffer(make([]byte, 0, min(member.UncompressedSize64, classfile.MaxBytes)+bytes.MinRead))
	_, err = io.Copy(data, opened)
	return data.Bytes(), err
}

type reducer struct {
	Content
	budget int64
}

// add reads an archive whose members' names get a prefix.
func (r *reducer) add(ctx context.Context, data []byte, prefix string) error {
	archive, err := unzip(data)
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		if err := r.addMember(ctx, member, prefix); ctx.Err() != nil {
			return ctx.Err()
		} else if r.budget < 0 {
			return errTooLarge
		} else if err != nil {
			r.Unread = append(r.Unread, fmt.Sprintf("%s%s: %v", prefix, member.Name, err))
		}
	}
	return nil
}

func (r *reducer) addMember(ctx context.Context, member *zip.File, prefix string) error {
	read := func(limit int64) ([]byte, error) {
		if size := member.UncompressedSize64; size <= uint64(limit) && int64(size) > r.budget {
			r.budget = -1
			return nil, errTooLarge
		}
		data, err := unpack(member, limit)
		r.budget -= int64(len(data))
		return data, err
	}
	switch name, ending := member.Name, strings.ToLower(path.Ext(member.Name)); {
	case member.FileInfo().IsDir():
	case strings.HasPrefix(name, services):
		return r.addResource(name, read)
	case strings.HasPrefix(path.Base(name), "._"): // what macOS adds beside a file
	case ending == ".class":
		data, err := read(classfile.MaxBytes)
		if err != nil {
			return err
		} else if path.Base(name) == moduleInfo {
			return r.addModule(data)
		}
		return r.addClass(data, prefix+name)
	case ending == ".jar" || ending == ".war":
		if strings.Count(prefix, nested) >= maxNesting {
			return errors.New("it is nested too deeply")
		}
		data, err := read(MaxBytes)
		if err != nil {
			return err
		}
		return r.add(ctx, data, prefix+name+nested)
	case MayNameCode(name):
		return r.addResource(name, read)
	default:
		r.Resources = append(r.Resources, Resource{Path: name})
	}
	return nil
}

func (r *reducer) addResource(name string, read func(limit int64) ([]byte, error)) error {
	data, err := read(MaxResourceBytes)
	if errors.Is(err, errTooLarge) { // a table of data, as settings are never so large
		err = nil
	}
	r.Resources = append(r.Resources, NewResource(name, data))
	return err
}

// addModule gives each service that a module provides the file which would say so on the class path.
func (r *reducer) addModule(data []byte) error {
	provided, err := classfile.Services(data)
	for _, s := range provided {
		r.Resources = append(r.Resources, Resource{services + s.Type, s.Providers})
	}
	return err
}

// withoutRepeats keeps the first of like steps. A class literal, a new instance and the step after either stay, as they are read together.
func withoutRepeats(body []code.Op) []code.Op {
	type step struct {
		kind code.Kind
		ref  code.Ref
		text string
	}
	if len(body) < 2 {
		return body
	}
	seen, afterPair := make(map[step]bool, len(body)), false
	return slices.DeleteFunc(body, func(op code.Op) bool {
		key, startsPair := step{op.Kind, op.Ref, op.Text}, op.Kind == code.ClassLiteral || op.Ref.Name == "newInstance"
		repeats := seen[key] && !startsPair && !afterPair
		seen[key], afterPair = true, startsPair
		return repeats
	})
}

func (r *reducer) addClass(data []byte, member string) error {
	class, err := classfile.Read(data, false)
	if err != nil {
		return err
	}
	for i := range class.Methods {
		class.Methods[i].Body = withoutRepeats(class.Methods[i].Body)
	}
	r.Classes = append(r.Classes, Entry{
		Name: class.Name, Super: class.Super, Interfaces: class.Interfaces, Member: member,
		Annotated: len(class.Annotations) > 0, encoded: string(codec.Encode(class, classFields)),
	})
	// The names are parts of the class file's text, which must not be kept for them.
	e := &r.Classes[len(r.Classes)-1]
	e.Name, e.Super = strings.Clone(e.Name), strings.Clone(e.Super)
	return nil
}
