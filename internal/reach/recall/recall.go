// Package recall keeps an analyzer's verdicts for as long as all that they rest
// on stays the same, so that an unchanged project is not analysed twice.
package recall

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"

	"salve/internal/store/jsoncache"
	"salve/internal/vuln"
)

// A Question digests what is known before an analysis and bears on its verdicts.
type Question struct {
	hash hash.Hash
	// anonymous is set when this build of salve cannot be told from others.
	anonymous bool
}

// NewQuestion returns a Question that only this build of salve answers.
func NewQuestion() *Question {
	q := &Question{hash: sha256.New()}
	self, err := os.Executable()
	var info os.FileInfo
	if err == nil {
		info, err = os.Stat(self)
	}
	if q.anonymous = err != nil; err == nil {
		q.Add(self, info.Size(), info.ModTime().UnixNano())
	}
	return q
}

// Add adds values by their Go syntax. They must hold no pointers.
func (q *Question) Add(values ...any) {
	for _, value := range values {
		fmt.Fprintf(q.hash, "%#v\n", value)
	}
}

// AddFile adds a file by its content. Its time says nothing, as archives and
// reproducible builds give every release the same one.
func (q *Question) AddFile(path string) {
	file, err := os.Open(path)
	if err == nil {
		_, err = io.Copy(q.hash, file)
		_ = file.Close()
	}
	q.Add(path, err == nil)
}

// Digest identifies the question. It is empty if no answer to it may be kept.
func (q *Question) Digest() string {
	if q.anonymous {
		return ""
	}
	return fmt.Sprintf("%x", q.hash.Sum(nil))
}

// Digest identifies values, which must hold no pointers.
func Digest(values ...any) string {
	q := Question{hash: sha256.New()}
	q.Add(values...)
	return q.Digest()
}

// An Answer is a question's verdicts, with what was read on the way to them.
type Answer struct {
	// Question is the question's digest.
	Question string
	// Code holds the digest of each file that was read, by path.
	Code map[string]string
	// Fixes holds the digest of each flaw that was derived, by finding.
	Fixes    map[int]string
	Verdicts []vuln.Verdict
}

// Current tells how things stand now, to compare with an [Answer].
type Current struct {
	Question string
	Findings int
	// Unchanged reports whether each file still has its digest. It is nil where
	// the question covers the code.
	Unchanged func(code map[string]string) bool
	// Fix returns the digest of a finding's flaw.
	Fix func(finding int) string
}

// A Cache is an analyzer's cache folder. The empty Cache keeps nothing.
type Cache string

func (c Cache) dir() jsoncache.Dir {
	if c == "" {
		return ""
	}
	return jsoncache.Dir(filepath.Join(string(c), "verdicts"))
}

// Put replaces the one answer that is kept in a slot.
func (c Cache) Put(slot string, answer Answer) { jsoncache.Put(c.dir(), slot, answer) }

// Get returns the verdicts in a slot, if they still stand.
func (c Cache) Get(slot string, now Current) ([]vuln.Verdict, bool) {
	kept, ok := jsoncache.Get[Answer](c.dir(), slot)
	if !ok || now.Question == "" || kept.Question != now.Question || len(kept.Verdicts) != now.Findings ||
		now.Unchanged != nil && !now.Unchanged(kept.Code) {
		return nil, false
	}
	for i := range now.Findings {
		if fix, derived := kept.Fixes[i]; derived && now.Fix(i) != fix {
			return nil, false
		}
	}
	return kept.Verdicts, true
}
