package host

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// concerns reports whether a unit that has failed, or was masked, has to do with
// the change. If not, the user is told, and the unit is left as it is.
func (w *Watch) concerns(ctx context.Context, unit string) (bool, error) {
	if related, judged := w.related[unit]; judged {
		return related, nil
	}
	ran := slices.Contains(w.Before.Running, unit)
	timed := slices.ContainsFunc(w.now.Services[unit].Triggers, func(trigger string) bool { return strings.HasSuffix(trigger, ".timer") })
	masked := slices.Contains(w.now.Masked, unit)
	related := slices.Contains(slices.Concat(w.Units, w.Earlier, w.touched), unit) || ran && (w.Wide || masked) || w.rebooted() && !timed
	if !related {
		var err error
		if related, err = w.implicated(ctx, unit, ran); err != nil {
			return false, err
		}
	}
	if w.related[unit] = related; !related && !masked {
		w.Warn(fmt.Sprintf("%s failed during the work. Nothing links it to a change, so it is left as it is; see `journalctl -u %[1]s`.", unit))
	}
	return related, nil
}

// dossierScript prints a unit's definition, the scripts that it runs, and its last words.
// Those leave out sudo's record of salve's own commands.
const dossierScript = `systemctl cat -- "$1"
systemctl show -p ExecStartPre,ExecStart,ExecStartPost -- "$1" | grep -oE '/[^ ;]+' | sort -u | while read -r file; do
	[ ! -f "$file" ] || grep -Ih -m 2000 . "$file"
done
journalctl --quiet --no-pager --output=cat --lines=40 "_SYSTEMD_UNIT=$1" | grep -vE 'COMMAND=|command continued'
exit 0`

var (
	kills          = regexp.MustCompile(`\b(p?kill|killall)\b`)
	lostConnection = regexp.MustCompile(`(?i)connection (refused|reset|closed|lost)|broken pipe`)
	pathOrName     = regexp.MustCompile(`[\w./@+-]*\w`)
)

// implicated looks for a link between a unit and the change: the change's scripts
// name the unit, or the unit names what the change touched.
func (w *Watch) implicated(ctx context.Context, unit string, ran bool) (bool, error) {
	scripts, err := w.scripts(ctx)
	if err != nil {
		return false, err
	}
	if controls(scripts, unit) || ran && (hasWords(scripts, strings.TrimSuffix(unit, ".service")) || kills.MatchString(scripts)) {
		return true, nil
	}
	dossier, err := w.h.Output(ctx, Script(dossierScript, unit))
	if err != nil {
		return false, err
	}
	words := map[string]bool{}
	for _, word := range pathOrName.FindAllString(dossier, -1) {
		words[withoutUsr(word)] = true
	}
	named := slices.ContainsFunc(slices.Concat(leaves(w.Files), w.touched), func(clue string) bool {
		return words[withoutUsr(clue)] || strings.HasSuffix(path.Dir(clue), "bin") && words[path.Base(clue)]
	})
	return named || ran && len(w.touched) > 0 && lostConnection.MatchString(dossier), nil
}

func (w *Watch) scripts(ctx context.Context) (string, error) {
	if w.Scripts == nil {
		return "", nil
	}
	return w.Scripts(ctx)
}

var serviceCommand = regexp.MustCompile(`(?m)^[^#\n]*\b(systemctl|service|invoke-rc\.d|init\.d|deb-systemd-\w+)\b.*`)

// controls reports whether the scripts name a unit in full, or give it to a
// command that starts or stops units.
func controls(scripts, unit string) bool {
	commands := strings.Join(serviceCommand.FindAllString(scripts, -1), "\n")
	return hasWords(scripts, unit) || hasWords(commands, strings.TrimSuffix(unit, ".service"))
}

// leaves drops the folders from a package's list of paths.
func leaves(files []string) []string {
	parents := map[string]bool{}
	for _, file := range files {
		parents[path.Dir(file)] = true
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return parents[file] || file == "/." })
}

// withoutUsr makes paths comparable: packages still list /lib and /bin where these
// are links into /usr.
func withoutUsr(file string) string { return strings.TrimPrefix(file, "/usr") }
