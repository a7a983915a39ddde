package manager

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"salve/internal/skill/deps/command"
	"salve/internal/vuln"
)

// A Cause is a kind of obstacle. skill.yaml has advice for each.
type Cause string

// The causes.
const (
	NeedsMajor  Cause = "needs_major"
	ParentCap   Cause = "parent_cap"
	Bundled     Cause = "bundled"
	OwnCap      Cause = "own_cap"
	Runtime     Cause = "needs_runtime"
	Conflict    Cause = "conflict"
	BuildFails  Cause = "build_fails"
	NoFix       Cause = "no_fix"
	NewFinding  Cause = "new_finding"
	Downgrade   Cause = "downgrade"
	Unmoved     Cause = "unmoved"
	NotPinned   Cause = "not_pinned"
	LocalPatch  Cause = "local_patch"
	Unsupported Cause = "unsupported"
)

// Blocked says why one upgrade cannot be made.
type Blocked struct {
	Cause Cause
	// Why is one line, and Output the end of what a tool said.
	Why, Output string
	// Held is set if the obstacle is to some copies of a version, so that others might move.
	Held bool
}

func (b *Blocked) Error() string { return b.Why }

// Block returns a [*Blocked].
func Block(cause Cause, format string, args ...any) error {
	return &Blocked{Cause: cause, Why: fmt.Sprintf(format, args...)}
}

// BlockMajor is the error for a move that takes --major.
func BlockMajor(pkg vuln.Package, to string) error {
	return Block(NeedsMajor, "it takes %s %s, a new major version", pkg.Name, to)
}

// ErrUnreachable is wrapped by the error of a tool that could not reach its index.
var ErrUnreachable = errors.New("the package index cannot be reached")

// OutputLines is how much of a tool's output a report shows.
const OutputLines = 20

var (
	networkFault = regexp.MustCompile(`(?im)^.*(connection refused|connection reset|no such host|network is unreachable|i/o timeout|` +
		`E(CONNREFUSED|CONNRESET|NOTFOUND|AI_AGAIN|TIMEDOUT)\b|failed to establish a new connection|temporary failure in name resolution|` +
		`all attempts to connect|dns error|read timed out|50[234] (bad gateway|service unavailable|gateway time)|too many 50[234]).*$`)
	telling = regexp.MustCompile(`(?i)conflict|because|requires|incompatible|no matching|could not|cannot|couldn't|unable|not found|undefined`)
)

// Explain turns a tool's failure into a [*Blocked], unless no upgrade is to blame.
func Explain(err error) error {
	failure, ok := errors.AsType[*command.Error](err)
	switch {
	case errors.Is(err, command.ErrNotInstalled):
		return Block(Unsupported, "%v", err)
	case !ok:
		return err
	case networkFault.MatchString(failure.Output):
		return fmt.Errorf("%w: `%s` says: %.300s", ErrUnreachable, failure.Command, strings.TrimSpace(networkFault.FindString(failure.Output)))
	}
	output := command.LastLines(err, OutputLines)
	why := failure.Error()
	for line := range strings.Lines(output) {
		if failure.Limit == 0 && telling.MatchString(line) {
			why = fmt.Sprintf("`%s` says: %.300s", failure.Command, strings.Trim(line, " \t\n×╰─▶│"))
			break
		}
	}
	return &Blocked{Cause: Conflict, Why: why, Output: output}
}
