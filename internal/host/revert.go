package host

import (
	"context"
	_ "embed"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"salve/internal/lists"
)

// RevertFunctions are shell functions for the scripts that undo a change.
//
//go:embed revert.sh
var RevertFunctions string

// A Revert is the undoing of one change, by a script that uses [RevertFunctions].
// The kernel does not record who wrote a file. So a revert undoes the files that
// it can trace to the change, saving each, and leaves the others.
type Revert struct {
	// Dir is the checkpoint's folder. The files as they were before the change are
	// below Originals.
	Dir, Originals string
}

// A ForeignFile may hold another writer's work. Either the revert has left it alone,
// or it is Undone, and what it held is in Copy.
type ForeignFile struct {
	Path   string
	Undone bool
	Copy   string
}

func (r Revert) script(text string, args ...string) Command {
	return Script(RevertFunctions+"dir=$1 originals=$2; shift 2\n"+text, append([]string{r.Dir, r.Originals}, args...)...)
}

const foreignScript = `[ ! -f "$dir/files.left" ] || while IFS= read -r path; do
	same_file "$path" "$originals$path" || printf '%s\n' "$path"
done <"$dir/files.left"
echo --
[ ! -f "$dir/files.undone" ] || while IFS= read -r path && IFS= read -r copy; do
	same_file "$path" "$copy" || printf '%s\n' "$path" "$copy"
done <"$dir/files.undone"`

// ForeignFiles returns the files that a revert has left alone or saved.
func (h *Host) ForeignFiles(ctx context.Context, r Revert) ([]ForeignFile, error) {
	output, err := h.Output(ctx, r.script(foreignScript))
	if err != nil {
		return nil, err
	}
	part, err := sections(output, 2)
	if err != nil {
		return nil, err
	}
	files := lists.Map(part[0], func(file string) ForeignFile { return ForeignFile{Path: file} })
	for pair := range slices.Chunk(part[1], 2) {
		file := ForeignFile{Path: pair[0], Undone: true, Copy: pair[len(pair)-1]}
		files = lists.AppendNew(files, file)
	}
	return files, nil
}

const (
	setAsideScript = `for path; do
	[ ! -d "$path" ] || [ -L "$path" ] || continue
	if present "$path"; then displace "$path" "$path" || exit; else printf '%s\n\n' "$path" >>"$dir/files.undone"; fi
	replace_file "$dir/aside$path" "$path" && replace_file "$path" "$originals$path" || exit
done
` + reloadScript
	// A file that has been written yet again stays.
	takeBackScript = `for path; do
	if same_file "$path" "$originals$path"; then replace_file "$path" "$dir/aside$path" || exit; fi
done
` + reloadScript
	reloadScript = `[ ! -d /run/systemd/system ] || systemctl daemon-reload`
)

// inert matches the files that cannot make a host unhealthy.
var inert = regexp.MustCompile(`^/etc/(cron|logrotate\.d/)|^/var/spool/cron/|authorized_keys|\.pub$`)

// VerifyRevert returns what is wrong with the host after the reverts, which are
// given the newest first. If it is unhealthy, the change may have written a file
// that was left alone. So these are saved and undone too: first those of the
// services in trouble, and then the rest. If that does not help, they are put back.
func (w *Watch) VerifyRevert(ctx context.Context, reverts []Revert) ([]Problem, error) {
	left, aside := map[Revert][]string{}, map[Revert][]string{}
	for _, r := range reverts {
		files, err := w.h.ForeignFiles(ctx, r)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if !file.Undone && !inert.MatchString(file.Path) {
				left[r] = append(left[r], file.Path)
			}
		}
	}
	if err := w.StartDisabled(ctx); err != nil {
		return nil, err
	}
	problems, err := w.verify(ctx, len(left) == 0)
	for _, narrow := range []bool{true, false} {
		if err != nil || len(problems) == 0 {
			return problems, err
		}
		var undone []string
		for _, r := range reverts {
			files := slices.DeleteFunc(slices.Clone(left[r]), func(file string) bool { return narrow && !explains(file, problems) })
			if len(files) == 0 {
				continue
			}
			if err := w.h.change(ctx, r.script(setAsideScript, files...)); err != nil {
				return nil, fmt.Errorf("cannot set %s aside: %w", strings.Join(files, ", "), err)
			}
			undone, aside[r] = append(undone, files...), append(aside[r], files...)
			if left[r] = lists.Without(left[r], files); len(left[r]) == 0 {
				delete(left, r)
			}
		}
		if len(undone) > 0 {
			w.Note("the host is not healthy yet, so these are saved and undone too: " + strings.Join(undone, ", "))
			if err = w.restartAffected(ctx, undone, problems); err == nil {
				problems, err = w.verify(ctx, len(left) == 0)
			}
		}
	}
	if err != nil || len(problems) == 0 {
		return problems, err
	}
	for _, r := range slices.Backward(reverts) {
		if len(aside[r]) > 0 {
			if err := w.h.change(ctx, r.script(takeBackScript, aside[r]...)); err != nil {
				return nil, fmt.Errorf("cannot put %s back: %w", strings.Join(aside[r], ", "), err)
			}
		}
	}
	return problems, nil
}

// verify gives services the longest time if nothing else is left to try. After a
// boot it soaks, since an older change may be what made the last boot fail.
func (w *Watch) verify(ctx context.Context, lastResort bool) ([]Problem, error) {
	allowed := w.h.startTimeouts()
	problems, err := w.settle(ctx, func(unit string) time.Duration {
		if lastResort {
			return max(lastStart, allowed(unit))
		}
		return max(firstStart, allowed(unit))
	})
	if err != nil || len(problems) > 0 || !w.rebooted() {
		return problems, err
	}
	return w.Soak(ctx)
}

// restartAffected restarts the services that may have read the files.
func (w *Watch) restartAffected(ctx context.Context, files []string, problems []Problem) error {
	units := slices.DeleteFunc(slices.Clone(w.Before.Running), func(unit string) bool {
		troubled := slices.ContainsFunc(problems, func(p Problem) bool {
			return p.Unit == unit || p.isCheck() && slices.Contains(w.touched, unit)
		})
		return w.excused(unit) || !troubled && !slices.ContainsFunc(files, func(file string) bool { return configures(file, unit) })
	})
	if _, err := w.h.Restart(ctx, units); err != nil {
		return err
	}
	return w.Recover(ctx)
}

// explains reports whether a file belongs to something that has a problem.
func explains(file string, problems []Problem) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool {
		for _, test := range configTests() {
			if strings.HasPrefix(p.Check, test.check()) || slices.Contains(test.Units, p.Unit) {
				return test.reads(file)
			}
		}
		return p.Unit != "" && configures(file, p.Unit)
	})
}

var configName = regexp.MustCompile(`^/etc/(?:default/|sysconfig/|systemd/system/)?([^/.]+)`)

// configures reports whether a file is a service's by its name: /etc/NAME belongs
// to NAME.service or NAMEd.service.
func configures(file, unit string) bool {
	name := configName.FindStringSubmatch(path.Clean(file))
	return name != nil && (unit == name[1]+".service" || unit == name[1]+"d.service")
}
