package apt

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/host"
	"salve/internal/host/packages"
)

var (
	//go:embed save.sh
	saveScript string
	//go:embed undo.sh
	undoScript string
)

// install returns the command line of a request. A configuration file that the
// host has edited is kept, without a question.
func install(answer string, r packages.Request) []string {
	wanted := specs(r.Fixes())
	if r.Minimal {
		wanted = versioned(r.Fixes())
	}
	return slices.Concat([]string{
		"apt-get", "-q", answer, "--only-upgrade", "-o", "APT::Get::AutomaticRemove=false", "-o", "Dpkg::Use-Pty=false",
		"-o", "Dpkg::Options::=--force-confdef", "-o", "Dpkg::Options::=--force-confold", "install", "--",
	}, wanted, r.With)
}

func versioned(all []packages.Package) []string {
	texts := specs(all)
	for i, p := range all {
		texts[i] += "=" + p.Version
	}
	return texts
}

// upgradeScript keeps the marks by which autoremove goes. apt takes any package
// that it is asked to upgrade for one that a person wants.
const upgradeScript = `apt-mark showauto >"$dir/automatic" || return
	patiently "$@"; code=$?
	apt-mark showmanual | grep -x -F -f "$dir/automatic" | xargs -r apt-mark -qq auto
	return $code`

// Upgrade returns the script that carries the request out.
func (*Manager) Upgrade(r packages.Request) packages.Script {
	script := packages.Script{Text: upgradeScript, Args: install("-y", r)}
	if r.Repair {
		script.Text = "patiently dpkg --force-confdef --force-confold --configure -a || return\n" + script.Text
	}
	return script
}

// Preview reads apt's simulation.
func (m *Manager) Preview(ctx context.Context, installed packages.Inventory, request packages.Request) ([]packages.Change, error) {
	if request.Empty() {
		return nil, nil
	}
	r, err := m.shell.Run(ctx, install("--simulate", request)...)
	if err != nil {
		return nil, err
	}
	if fault := m.Diagnose(r); fault != nil {
		return nil, fault
	}
	return parseSimulation(r.Stdout, installed)
}

var (
	instLine = regexp.MustCompile(`^Inst ([^\s:]+)\S* (?:\[\S+\] )?\((\S+) .*?\[(\S+)\]\)`)
	remvLine = regexp.MustCompile(`^(?:Remv|Purg) ([^\s:]+)(?::(\S+))? \[(\S+)\]`)
)

func parseSimulation(text string, installed packages.Inventory) ([]packages.Change, error) {
	var changes []packages.Change
	for line := range strings.Lines(text) {
		var change packages.Change
		if parts := instLine.FindStringSubmatch(line); parts != nil {
			change.To = packages.Package{Name: parts[1], Version: parts[2], Arch: parts[3]}
			change.From, _ = installed.Newest(change.To)
		} else if parts := remvLine.FindStringSubmatch(line); parts != nil {
			change.From = removed(installed, parts[1], parts[2])
		} else if !strings.HasPrefix(line, "Inst ") && !strings.HasPrefix(line, "Remv ") {
			continue
		}
		if change.Name() == "" || !change.Removes() && change.To.Check() != nil {
			return nil, fmt.Errorf("cannot read %.120q in apt's plan", line)
		}
		changes = append(changes, change)
	}
	// apt may remove a package for a moment, to break a loop.
	all := slices.Clone(changes)
	return slices.DeleteFunc(changes, func(c packages.Change) bool {
		return c.Removes() && slices.ContainsFunc(all, func(other packages.Change) bool { return other.From == c.From && !other.Removes() })
	}), nil
}

// removed finds an installed package. apt leaves out the native architecture,
// which is dpkg's own.
func removed(installed packages.Inventory, name, arch string) packages.Package {
	if dpkg := installed.Named("dpkg"); arch == "" && len(dpkg) > 0 {
		arch = dpkg[0].Arch
	}
	p, _ := installed.Newest(packages.Package{Name: name, Arch: arch})
	return p
}

// symptoms are in the order of blame: a full disk also fails scripts.
var symptoms = []packages.Symptom{
	{Cause: packages.Locked, Pattern: regexp.MustCompile(`.*(Could not get lock|locked by another).*`)},
	{Cause: packages.DiskFull, Pattern: regexp.MustCompile(`.*(No space left on device|don't have enough free space).*`)},
	{Cause: packages.Interrupted, Pattern: regexp.MustCompile(`.*(dpkg was interrupted|dpkg exited unexpectedly|needs to be reinstalled).*`)},
	{Cause: packages.BadSignature, Pattern: regexp.MustCompile(`.*(cannot be authenticated!\n.*|GPG error|NO_PUBKEY|is (not|no longer) signed|signatures? (were|was) invalid).*`)},
	{Cause: packages.BadSignature, Pattern: regexp.MustCompile(`E: Failed to fetch .*(Hash Sum mismatch|unexpected size).*`)},
	{Cause: packages.FileConflict, Pattern: regexp.MustCompile(`error processing archive .*\n trying to overwrite.*`)},
	{Cause: packages.Scriptlet, Pattern: regexp.MustCompile(`.*script subprocess (returned error|failed|was killed).*`)},
	{Cause: packages.OnHold, Pattern: regexp.MustCompile(`Held packages were changed.*`)},
	{Cause: packages.Unresolvable, Pattern: regexp.MustCompile(`unmet dependencies:(\n .*)+`)},
	{Cause: packages.NotOffered, Pattern: regexp.MustCompile(`(Failed to fetch|Version '\S+' for '\S+' was not found).*`)},
	{Cause: packages.RepoDown, Pattern: regexp.MustCompile(`.*(does not have a Release file|no longer has a Release file|Release file for \S+ is (expired|not valid)).*`)},
}

// Diagnose returns what went wrong. dpkg's failures reach apt's exit code.
func (*Manager) Diagnose(r host.Result) *packages.Fault {
	if r.Exit == 0 && !r.TimedOut {
		return nil
	}
	return packages.Diagnose(symptoms, r)
}

// Save turns the installed packages back into package files.
func (m *Manager) Save(ctx context.Context, dir string, saved []packages.Package) error {
	_, err := m.shell.Output(ctx, saveScript, append([]string{dir}, specs(saved)...)...)
	return err
}

// Undo returns the script that installs those files, siblings together, and
// takes away what was added.
func (*Manager) Undo(_ context.Context, _ string, changes []packages.Change) (packages.Script, error) {
	var back, added []string
	for _, change := range changes {
		if change.Adds() {
			added = append(added, spec(change.To))
		} else {
			back = append(back, spec(change.From))
		}
	}
	return packages.Script{Text: undoScript, Args: []string{strings.Join(back, " "), strings.Join(added, " ")}}, nil
}
