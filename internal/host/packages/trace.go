package packages

import (
	"context"
	_ "embed"
	"strings"

	"salve/internal/host"
	"salve/internal/lists"
)

//go:embed etc.sh
var etcFunctions string

// An Inspector can tell what installed packages do to a host.
type Inspector interface {
	// Inspect returns two shell functions, which take packages' names and pass over
	// those that are not installed. shipped_files prints "DIGEST PATH" for each file,
	// with "-" if it has no digest. package_scripts prints the text of their scripts.
	Inspect() string
}

// functions returns those of etc.sh, and all that they call.
func (c Checkpoint) functions() string {
	return host.RevertFunctions + c.Manager.Inspect() + etcFunctions
}

// Names returns those of the packages that change.
func (c Checkpoint) Names() []string {
	return lists.Set(lists.Map(c.Changes, Change.Name))
}

// A Trace is what happened on the host while a transaction ran, by whoever's hand.
type Trace struct {
	// Restarted holds the services that started, and so may run on what it wrote.
	Restarted []string
	// Edited holds the files of /etc that changed.
	Edited []string
}

// Trace returns what [Checkpoint.Transact] and [Checkpoint.AddRestarted] recorded.
func (c Checkpoint) Trace(ctx context.Context) (Trace, error) {
	text, err := c.Shell.Output(ctx, `cat "$1/restarted" "$1/etc.changed" 2>/dev/null || :`, c.dir())
	var trace Trace
	for line := range strings.Lines(text) {
		if line = strings.TrimSuffix(line, "\n"); strings.HasPrefix(line, "/") {
			trace.Edited = append(trace.Edited, line)
		} else {
			trace.Restarted = append(trace.Restarted, line)
		}
	}
	return trace, err
}

// AddRestarted records services that are about to be restarted on the new packages.
func (c Checkpoint) AddRestarted(ctx context.Context, units []string) error {
	if len(units) == 0 {
		return nil
	}
	_, err := c.Shell.Output(ctx, `dir=$1; shift; printf '%s\n' "$@" >>"$dir/restarted"`, append([]string{c.dir()}, units...)...)
	return err
}

// Scripts returns the text of the packages' scripts: of the installed versions, and
// of those that a revert has replaced.
func (c Checkpoint) Scripts(ctx context.Context) (string, error) {
	return c.Shell.Output(ctx, c.Manager.Inspect()+`cat "$1/scripts" 2>/dev/null; shift
		[ $# = 0 ] || package_scripts "$@" | grep -v '^[[:space:]]*#' || :`, append([]string{c.dir()}, c.Names()...)...)
}

// Revert names the checkpoint's revert to the host.
func (c Checkpoint) Revert() host.Revert { return host.Revert{Dir: c.dir(), Originals: c.dir()} }

// Reverts returns those of a run's checkpoints that are undone and still on the host,
// the last to be undone last.
func Reverts(ctx context.Context, shell Shell, run string) ([]host.Revert, error) {
	text, err := shell.Output(ctx, `ls -dtr "$1/$2"-*/undone 2>/dev/null | sed 's#/undone$##'`, checkpoints, run)
	var reverts []host.Revert
	for dir := range strings.FieldsSeq(text) {
		reverts = append(reverts, host.Revert{Dir: dir, Originals: dir})
	}
	return reverts, err
}

// RunsInBoot returns the runs whose changes, made in the given boot, are in place.
func RunsInBoot(ctx context.Context, shell Shell, bootID string) ([]string, error) {
	text, err := shell.Output(ctx, `cd "$1" 2>/dev/null || exit 0
		for dir in *; do
			if [ -f "$dir/started" ] && [ ! -f "$dir/undone" ] && grep -qsxF "$2" "$dir/boot"; then echo "${dir%%-*}"; fi
		done | sort -u`, checkpoints, bootID)
	return strings.Fields(text), err
}
