package stig

import (
	"archive/tar"
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"salve/internal/harness"
	"salve/internal/host"
	"salve/internal/lists"
)

//go:embed onhost/*.sh
var onHost embed.FS

// checkpointHome is also named in onhost/checkpoint.sh.
const checkpointHome = host.StateDir + "/harden"

// A checkpoint is the handle of a change. Its files are on the host.
type checkpoint struct {
	// Version is 2. The program in a checkpoint of version 1 saves nothing that it replaces.
	Version int        `json:"version"`
	State   host.State `json:"state"`
	// Snapshot says that a snapshot was saved too, under the change's id.
	Snapshot bool `json:"snapshot,omitempty"`
	// Steps names the rule of each fix, in the order in which they run.
	Steps []string `json:"steps"`
}

func checkpointOf(change harness.Change) (c checkpoint, err error) {
	if err = json.Unmarshal(change.Checkpoint, &c); err != nil {
		err = fmt.Errorf("reading the checkpoint of %s: %w", change.ID, err)
	}
	return c, err
}

func dirOf(change harness.Change) string { return checkpointHome + "/" + change.ID }

// call runs a function of the program that is stored with a checkpoint.
func call(dir, function string, args ...string) host.Command {
	return host.Cmd(append([]string{"bash", dir + "/program", function}, args...)...)
}

// A step is one run of a fix.
type step struct {
	rule string
	fix
}

func (t *target) stepsOf(ctx context.Context, change harness.Change) ([]step, error) {
	var steps, own []step
	for _, item := range change.Items {
		f, err := fixIn(item)
		if err != nil {
			return nil, err
		}
		own = append(own, step{item.ID, f})
	}
	for _, action := range change.Actions {
		switch action.Name {
		case "fix_first":
			first, err := t.otherFix(ctx, action.Args["rule"])
			if err != nil {
				return nil, err
			}
			steps = append(steps, first)
		case "repeat_fix":
			own = append(own, own[:len(change.Items)]...)
		}
	}
	return append(steps, own...), nil
}

// otherFix returns a failing rule's fix, if it may run as part of another's.
func (t *target) otherFix(ctx context.Context, id string) (step, error) {
	if err := t.ensureScan(ctx); err != nil {
		return step{}, err
	}
	r := t.latest.find(id)
	f, err := t.fixOf(ctx, r)
	switch {
	case err != nil:
		return step{}, err
	case r.result != failed || len(t.settings.Rules) > 0 && !r.matches(t.settings.Rules):
		return step{}, fmt.Errorf("%s is not among the failing rules of this run", id)
	case t.refusal(r, f) != nil:
		return step{}, fmt.Errorf("%s: %w", id, t.refusal(r, f))
	case f.Irreversible != "" || r.reboot || slices.ContainsFunc(spec().Constraints, func(c harness.Constraint) bool { return c.Item == id }):
		return step{}, fmt.Errorf("%s has to wait for its own turn", id)
	}
	return step{id, f}, nil
}

// Permit implements [harness.Guard].
func (t *target) Permit(ctx context.Context, action harness.Action, _ []harness.Item) error {
	switch action.Name {
	case "fix_first":
		_, err := t.otherFix(ctx, action.Args["rule"])
		return err
	case "restart_service":
		if unit := action.Args["unit"]; len(t.PlanRestarts([]string{unit}).Restarted) == 0 {
			return fmt.Errorf("%s is spared, or its restart could cut salve off", unit)
		}
	}
	return nil
}

const saveScript = `set -e
rm -rf "$1"; mkdir -p -m 700 "${1%/*}" "$1"; tar -xmC "$1"
bash "$1/program" save "$1" || { rm -rf "$1"; exit 1; }`

// Checkpoint implements [harness.Target].
func (t *target) Checkpoint(ctx context.Context, change harness.Change) (json.RawMessage, error) {
	if err := t.ensureScan(ctx); err != nil {
		return nil, err
	}
	steps, err := t.stepsOf(ctx, change)
	if err != nil {
		return nil, err
	}
	c := checkpoint{Version: 2, Snapshot: t.snapshots != nil}
	if c.State, err = t.Survey(ctx); err != nil {
		return nil, err
	}
	for _, s := range steps {
		c.Steps = append(c.Steps, s.rule)
	}
	save := host.Script(saveScript, dirOf(change))
	if save.Stdin, err = t.pack(steps, c.State); err != nil {
		return nil, err
	}
	if _, err := t.Output(ctx, save); err != nil {
		failure := &harness.Failure{Outcome: harness.CleanFailure, Detail: "cannot save a checkpoint: " + err.Error(), TargetWide: true}
		if strings.Contains(failure.Detail, "No space left") {
			failure.Cause = "no_space"
		}
		return nil, failure
	}
	if c.Snapshot {
		if err := t.snapshots.Save(ctx, change.ID); err != nil {
			return nil, &harness.Failure{Outcome: harness.CleanFailure, Detail: err.Error(), TargetWide: true}
		}
	}
	return json.Marshal(c)
}

// program returns the text of what runs on the host.
func program() string {
	var program strings.Builder
	program.WriteString(host.RevertFunctions)
	parts, _ := fs.Glob(onHost, "onhost/*.sh")
	for _, part := range parts {
		text, _ := onHost.ReadFile(part)
		program.Write(text)
	}
	return program.String() + `"$@"` + "\n"
}

// pack returns the first files of a checkpoint's folder, as a tar archive.
func (t *target) pack(steps []step, state host.State) ([]byte, error) {
	files := map[string]string{
		"program":     program(),
		"trees":       lines(savedTrees),
		"restartable": lines(t.PlanRestarts(slices.Concat(state.Running, sshdUnits)).Restarted),
	}
	var sysctls []string
	for i, s := range steps {
		name := fmt.Sprintf("fixes/%04d", i)
		files[name+".sh"], files[name+".mode"] = s.Script, t.modeOf(s.fix)+"\n"
		sysctls = append(sysctls, sysctlKey.FindAllString(s.code(), -1)...)
	}
	files["sysctls"] = lines(lists.Set(sysctls))

	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for name, text := range files {
		if err := writer.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(text))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write([]byte(text)); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

func (t *target) modeOf(f fix) string {
	switch {
	case f.Irreversible != "":
		return "irreversible"
	// A fix that reads or changes mounts must see the real ones.
	case t.unconfined() || mounting.MatchString(f.code()):
		return "free"
	default:
		return "confined"
	}
}

func lines(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return strings.Join(list, "\n") + "\n"
}

// applied is what the fixes of a change did.
type applied struct {
	// exits and logs are by rule.
	exits, logs map[string]string
	// spared holds the services that were not restarted on their new configuration.
	spared []string
	failed []host.Problem
	// changedPackages says that the checkpoint can no longer be restored.
	changedPackages bool
}

const refreshScript = `if command -v apt-get >/dev/null && [ -s /var/lib/dpkg/status ]; then apt-get -qq update; else dnf -q makecache --refresh; fi`

// Apply implements [harness.Target]. It leaves the lock-out timer running.
func (t *target) Apply(ctx context.Context, change harness.Change) error {
	c, err := checkpointOf(change)
	if err != nil {
		return err
	}
	t.unverified = true
	args := []string{dirOf(change), seconds(t.settings.LockoutTimer)}
	for _, action := range change.Actions {
		switch action.Name {
		case "restart_service":
			args = append(args, action.Args["unit"])
		case "refresh_metadata":
			if _, err := t.Output(ctx, host.Script(refreshScript)); err != nil {
				return &harness.Failure{Outcome: harness.CleanFailure, Cause: "package_unavailable", Detail: "cannot refresh the package metadata: " + err.Error()}
			}
		}
	}
	result, err := t.transact(ctx, change.ID, call(dirOf(change), "apply", args...))
	if errors.Is(err, host.ErrUnreachable) {
		return refused(err, change.Items)
	} else if err != nil {
		return err
	}
	if result.Exit != 0 {
		return &harness.Failure{Outcome: harness.CleanFailure, Detail: result.Summary(), Output: result.Stderr, TargetWide: true}
	}
	t.applied = readApplied(result.Stdout, c.Steps)
	return nil
}

func readApplied(output string, steps []string) applied {
	a := applied{exits: map[string]string{}, logs: map[string]string{}}
	for record := range slices.Chunk(strings.Split(output, "\x00"), 3) {
		if len(record) < 3 {
			break
		}
		kind, name, value := record[0], record[1], record[2]
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(steps) {
			name = steps[i]
		}
		switch kind {
		case "exit":
			a.exits[name] = value
		case "log":
			a.logs[name] = value
		case "packages":
			a.changedPackages = true
		case "spared":
			a.spared = append(a.spared, name)
		case "failed":
			a.failed = append(a.failed, host.Problem{Check: name, Detail: strings.Join(strings.Fields(value), " ")})
		}
	}
	return a
}

func seconds(d time.Duration) string { return strconv.Itoa(int((d + time.Second - 1) / time.Second)) }
