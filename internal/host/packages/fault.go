package packages

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"salve/internal/host"
	"salve/internal/lists"
	"salve/internal/prose"
)

// A Cause is a kind of failure. The values are words of a skill.yaml.
type Cause string

// The causes.
const (
	Locked        Cause = "locked"
	DiskFull      Cause = "disk_full"
	BadSignature  Cause = "bad_signature"
	Unresolvable  Cause = "unresolvable"
	FileConflict  Cause = "file_conflict"
	Scriptlet     Cause = "scriptlet"
	NotOffered    Cause = "not_offered"
	RepoDown      Cause = "repo_down"
	Interrupted   Cause = "interrupted"
	OnHold        Cause = "held"
	NoErrata      Cause = "no_errata"
	NoMetaPackage Cause = "no_meta_package"
	Unknown       Cause = "unknown"
)

// A Fault is a package manager's failure.
type Fault struct {
	Cause Cause
	// Detail is the line that says it, and Output the end of what was said.
	Detail, Output string
	// Words are those of every complaint of that cause.
	Words []string
}

func (f *Fault) Error() string { return f.Detail }

// A Symptom is how a package manager words a cause.
type Symptom struct {
	Cause   Cause
	Pattern *regexp.Regexp
}

const (
	maxDetail = 400
	maxOutput = 3000
)

// Diagnose returns the fault of the first symptom that the output shows. With
// none it is nil for exit code 0. A symptom's match is the fault's detail.
func Diagnose(symptoms []Symptom, r host.Result) *Fault {
	said := r.Stdout + "\n" + r.Stderr
	output := strings.ToValidUTF8(strings.TrimSpace(said[max(0, len(said)-maxOutput):]), "")
	for _, s := range symptoms {
		if matches := s.Pattern.FindAllString(said, -1); matches != nil {
			words := strings.Fields(strings.Join(matches, " "))
			detail := prose.Clip(strings.Join(strings.Fields(matches[0]), " "), maxDetail, "...")
			return &Fault{Cause: s.Cause, Detail: detail, Output: output, Words: words}
		}
	}
	switch {
	case r.TimedOut:
		return &Fault{Cause: Unknown, Detail: "the package manager did not answer in time", Output: output}
	case r.Exit > 128 && r.Exit < 160:
		return &Fault{Cause: Interrupted, Detail: fmt.Sprintf("the package manager was killed by signal %d", r.Exit-128), Output: output}
	case r.Exit != 0:
		return &Fault{Cause: Unknown, Detail: fmt.Sprintf("the package manager exited %d: %s", r.Exit, r.Summary()), Output: output}
	}
	return nil
}

var archiveNumber = regexp.MustCompile(`^\d+-`)

// Mentioned returns the installed packages that the fault's words name, alone
// or with a version, in the order in which they come.
func (f *Fault) Mentioned(installed Inventory) []string {
	known := map[string]bool{}
	for _, p := range installed.Packages {
		known[p.Name] = true
	}
	var names []string
	for _, word := range f.Words {
		word = strings.Trim(word, `,.:;'"()`)
		if strings.HasSuffix(word, ".rpm") || strings.HasSuffix(word, ".deb") {
			// dpkg numbers the archives of a large transaction.
			word = archiveNumber.ReplaceAllString(path.Base(word), "")
		}
		for end := len(word); end > 0; end = strings.LastIndexAny(word[:end], "-_:") {
			name, rest := word[:end], word[end:]
			if known[name] && (rest == "" || rest[0] == ':' || len(rest) > 1 && '0' <= rest[1] && rest[1] <= '9') {
				names = lists.AppendNew(names, name)
				break
			}
		}
	}
	return names
}
