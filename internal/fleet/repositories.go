package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"salve/internal/lists"
)

// MaxRepositories keeps a list and its results within one workflow's limits.
const MaxRepositories = 2000

// A Repository is a git URL with an optional branch or tag, or a folder's full path.
type Repository struct {
	Location string `json:"repository"`
	Ref      string `json:"ref,omitempty"`
}

// A List is repositories to triage. It enters Temporal's history, and so holds no secret.
type List struct {
	Repositories []Repository `json:"repositories"`
	// Flags are given to each triage.
	Flags    []string `json:"flags"`
	Parallel int      `json:"parallel"`
}

// Triaged is how one repository fared. The store has its findings.
type Triaged struct {
	Repository
	// Error is why it could not be triaged, in which case the rest is zero.
	Error       string `json:"error,omitempty"`
	Run         string `json:"run"`
	Passed      bool   `json:"passed"`
	Exploitable int    `json:"exploitable"`
	Undecided   int    `json:"undecided"`
	Dismissed   int    `json:"dismissed"`
	Unchecked   int    `json:"unchecked"`
	// Reachable counts those of the Undecided that have a path.
	Reachable int `json:"reachable"`
	// Incomplete is set when the triage had a fault, of which Fault is the first.
	// Refused is set when that kept it from passing.
	Incomplete bool   `json:"incomplete"`
	Fault      string `json:"fault,omitempty"`
	Refused    bool   `json:"refused,omitempty"`
	// Lacks names the packages that were asked for, and that it does not have.
	Lacks []string `json:"lacks,omitempty"`
}

// A Triager triages one repository.
type Triager func(ctx context.Context, repo Repository, flags []string) Triaged

// Triage does the list in this process, and returns the results in its order.
func (l List) Triage(ctx context.Context, triage Triager) []Triaged {
	results := l.untried()
	var group errgroup.Group
	group.SetLimit(max(l.Parallel, 1))
	for i, repo := range l.Repositories {
		group.Go(func() error {
			if ctx.Err() == nil {
				results[i] = triage(ctx, repo, l.Flags)
			}
			return nil
		})
	}
	_ = group.Wait() // Each result holds its own error.
	return results
}

func (l List) untried() []Triaged {
	results := make([]Triaged, len(l.Repositories))
	for i, repo := range l.Repositories {
		results[i] = Triaged{Repository: repo, Error: "it was not triaged"}
	}
	return results
}

var (
	scpLike = regexp.MustCompile(`^([\w.][\w.-]*@)?\w[\w.-]+:[^:\s]\S*$`)
	refName = regexp.MustCompile(`^\w[\w./+@-]*$`)
)

func isRemote(location string) bool {
	return strings.Contains(location, "://") || scpLike.MatchString(strings.Fields(location + " .")[0])
}

// ParseList reads a repository from each line, but for comments and repeats. A URL
// may be followed by a branch or a tag. Folders are relative to dir.
func ParseList(text, dir string) ([]Repository, error) {
	var all []Repository
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(" "+strings.ReplaceAll(line, "\t", " "), " #")
		repo := Repository{Location: strings.TrimSpace(line)}
		switch {
		case repo.Location == "":
			continue
		case isRemote(repo.Location):
			repo.Location, repo.Ref, _ = strings.Cut(repo.Location, " ")
			repo.Ref = strings.TrimSpace(repo.Ref)
		case !filepath.IsAbs(repo.Location):
			repo.Location = filepath.Join(dir, repo.Location)
		}
		if err := repo.check(); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		all = lists.AppendNew(all, repo)
		if len(all) > MaxRepositories {
			return nil, fmt.Errorf("it has more than %d repositories; split it", MaxRepositories)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("it names no repository; write one git URL or folder on each line")
	}
	return all, nil
}

func (r Repository) check() error {
	if r.Ref != "" && !refName.MatchString(r.Ref) {
		return fmt.Errorf("%.60q is not a branch or a tag", r.Ref)
	}
	if !strings.Contains(r.Location, "://") {
		if !isRemote(r.Location) && !filepath.IsAbs(r.Location) {
			return errors.New("a folder needs its full path")
		}
		return nil
	}
	address, err := url.Parse(r.Location)
	if err != nil || !slices.Contains([]string{"https", "http", "ssh", "git", "file"}, address.Scheme) {
		return errors.New("use an https, http, ssh, git or file URL")
	}
	if _, password := address.User.Password(); password || address.RawQuery != "" || address.User != nil && address.Scheme != "ssh" {
		return errors.New("the URL may hold a secret, and would be stored; leave that to git's credential helper")
	}
	return nil
}

// Name is that of the repository's project in the store.
func (r Repository) Name() string { return strings.TrimSpace(r.Location + " " + r.Ref) }

// Checkout returns a folder with the repository's files, until release. A clone
// takes no submodule and no large file, and so asks no server that its content names.
func (r Repository) Checkout(ctx context.Context) (dir string, release func(), err error) {
	if err := r.check(); err != nil || !isRemote(r.Location) {
		return r.Location, func() {}, err
	}
	if dir, err = os.MkdirTemp("", "salve-clone-"); err != nil {
		return "", nil, err
	}
	args := []string{"-c", "core.hooksPath=" + os.DevNull, "clone", "--quiet", "--depth=1", "--no-recurse-submodules"}
	if r.Ref != "" {
		args = append(args, "--branch="+r.Ref)
	}
	clone := exec.CommandContext(ctx, "git", append(args, "--", r.Location, dir)...)
	clone.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_LFS_SKIP_SMUDGE=1", "LC_ALL=C")
	release = func() { os.RemoveAll(dir) }
	if said, err := clone.CombinedOutput(); err != nil {
		release()
		if _, reason, found := strings.Cut(string(said), "fatal: "); found {
			reason, _, _ = strings.Cut(reason, "\n")
			err = errors.New(reason)
		}
		return "", nil, fmt.Errorf("cannot clone it: %w", err)
	}
	return dir, release, nil
}
