package stig

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"salve/internal/harness"
	"salve/internal/lists"
)

// A fix is the content's shell script for a rule. It is the data of an item,
// so what runs is what was planned.
type fix struct {
	Version  int      `json:"version"`
	Script   string   `json:"script"`
	Requires []string `json:"requires,omitempty"`
	// Irreversible says what it does that a checkpoint cannot undo, if anything.
	Irreversible string `json:"irreversible,omitempty"`
}

func newFix(script string, requires []string) fix {
	f := fix{Version: 1, Script: script, Requires: requires}
	f.Irreversible = lastingEffect(f.code())
	return f
}

func fixIn(item harness.Item) (f fix, err error) {
	if err = json.Unmarshal(item.Data, &f); err != nil {
		err = fmt.Errorf("reading the fix of %s: %w", item.ID, err)
	}
	return f, err
}

var (
	fixHeading = regexp.MustCompile(`(?m)^# BEGIN fix \(\d+ / \d+\) for '(.+)'\n`)
	fixChatter = regexp.MustCompile(`(?m)^#{20,}\n|^\(>&2 echo "Remediating rule [^"]*"\);? ?`)
)

// splitFixes cuts the output of `oscap xccdf generate fix` into one script for
// each rule that has a fix.
func splitFixes(script string) map[string]string {
	fixes := map[string]string{}
	for _, at := range fixHeading.FindAllStringSubmatchIndex(script, -1) {
		id := script[at[2]:at[3]]
		body, _, whole := strings.Cut(script[at[1]:], "# END fix for '"+id+"'")
		if whole && !strings.Contains(body, "FIX FOR THIS RULE '"+id+"' IS MISSING") {
			fixes[id] = strings.TrimSpace(fixChatter.ReplaceAllString(body, "")) + "\n"
		}
	}
	return fixes
}

// savedTrees are the folders whose files a checkpoint saves. A fix can write
// nowhere else, but for modes and owners, which are noted as they change.
var savedTrees = []string{
	"/etc", "/boot/grub", "/boot/grub2", "/boot/loader", "/var/spool/cron", "/var/lib/authselect",
	"/usr/lib/systemd/system", "/usr/lib/sysctl.d", "/usr/local/lib/sysctl.d", "/run/sysctl.d", "/usr/lib/modprobe.d",
}

// command matches where one of the programs is run, not merely named.
func command(programs string) string {
	return `(?m)(?:^|[;&|({!` + "`" + `]|\b(?:if|then|do|else|-exec|xargs)\s)\s*(?:\w+=\S*\s+)*(?:/usr)?(?:/s?bin/)?(?:` + programs + `)(?:\s|$)`
}

var (
	packageChange = regexp.MustCompile(command(`(?:dnf|yum|apt-get|apt|zypper)\s+(?:\S+\s+)*?(?:install|reinstall|remove|erase|purge|update|upgrade|groupremove|autoremove|patch)`))

	// lastingEffects are what fixes do that saved files do not put back.
	lastingEffects = []struct {
		pattern *regexp.Regexp
		does    string
	}{
		{packageChange, "installs or removes packages"},
		{regexp.MustCompile(command(`rpm\s+(?:-e|-U|-i|--import|--setperms|--setugids|--restore)|dpkg\s+(?:-[irP]|--purge|--remove)`)), "changes packages or their database"},
		{regexp.MustCompile(command(`fips-mode-setup|dracut|update-initramfs|grub2?-mkconfig|update-grub|grub2?-install|zipl`)), "rebuilds what the host boots from"},
		{regexp.MustCompile(command(`semanage|semodule|setsebool|setenforce|fixfiles|aa-enforce|aa-complain|apparmor_parser`)), "changes the running security policy"},
		{regexp.MustCompile(command(`firewall-cmd|nft|ip6?tables|ufw|nmcli|ifconfig|ip\s+(?:link|addr|route)`)), "changes the running firewall or network"},
		{regexp.MustCompile(command(`auditctl|augenrules\s+--load`)), "loads audit rules into the kernel"},
		{regexp.MustCompile(command(`modprobe|rmmod|insmod|swapoff|chattr|setfacl|setcap|kill|pkill|killall|reboot|shutdown`)), "changes the running system in a way that is not recorded"},
		{regexp.MustCompile(command(`userdel|mkhomedir_helper|aide\s+--init`)), "writes outside the saved folders"},
		{regexp.MustCompile(`sysctl\b.*\b(?:kexec_load_disabled|modules_disabled|unprivileged_bpf_disabled)|ptrace_scope\w*=\W?3`), "sets a kernel switch that only a reboot clears"},
	}

	comment = regexp.MustCompile(`(?m)^\s*#.*$`)
	// writtenPath finds the paths that are plainly written to.
	writtenPath = regexp.MustCompile(`(?m)(?:(?:^|[^<>=-])>>?\s*|\b(?:rm|touch|mkdir|tee)\s+(?:-\S+\s+)*|\bsed\s.*-i.*\s)["']?(/(?:home|root|var|opt|srv|usr|boot|lib|bin|sbin)\b[\w./-]*)[^\s;]*\s*(?:$|;|&&|\|\|)`)
	sweptPath   = regexp.MustCompile(`\bfind\s+["']?(/[\w./-]*).*\s(?:-delete|-exec\s+(?:rm|sed))\b`)
	mounting    = regexp.MustCompile(command(`mount|umount`) + `|/etc/mtab|/proc/mounts`)
	sysctlKey   = regexp.MustCompile(`\b(?:kernel|net|fs|vm|dev|user)(?:\.[\w-]+)+`)
	stoppedUnit = regexp.MustCompile(`(?:systemctl|SYSTEMCTL_EXEC"?)\s+(?:--\S+\s+)*(?:stop|mask|disable)\s+(?:--\S+\s+)*["']?(\w[\w@.-]*)`)
)

// code returns the script without its comment lines.
func (f fix) code() string { return comment.ReplaceAllString(f.Script, "") }

// lastingEffect says what code does that a checkpoint cannot undo, or returns
// "". A write that it misses is stopped when the fix runs.
func lastingEffect(code string) string {
	for _, effect := range lastingEffects {
		if effect.pattern.MatchString(code) {
			return effect.does
		}
	}
	for _, match := range slices.Concat(writtenPath.FindAllStringSubmatch(code, -1), sweptPath.FindAllStringSubmatch(code, -1)) {
		inside := func(tree string) bool { return strings.HasPrefix(match[1]+"/", tree+"/") }
		// A fix for a mount's options makes sure of the mount point, which is there.
		mountPoint := strings.HasPrefix(match[0], "mkdir") && mounting.MatchString(code)
		if !slices.ContainsFunc(savedTrees, inside) && !inside("/var/tmp") && !mountPoint {
			return "writes to " + match[1]
		}
	}
	return ""
}

// stops returns the units that the fix means to stop, disable or mask.
func (f fix) stops() []string {
	var units []string
	for _, match := range stoppedUnit.FindAllStringSubmatch(f.code(), -1) {
		unit := match[1]
		if !strings.Contains(unit, ".") {
			unit += ".service"
		}
		units = lists.AppendNew(units, unit)
	}
	return units
}
