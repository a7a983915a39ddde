package host

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"salve/internal/lists"
)

// A Process is a program that runs on the host itself, not in a container.
type Process struct {
	PID  int
	Name string
	// Unit is the service or scope that it belongs to, or "".
	Unit      string
	Listening bool
	// Files holds its program and its libraries.
	Files []string
	// Stale holds those of its files that were replaced or removed since.
	Stale []string
	// Read holds those of its files that it has not mapped. See [Host.ProcessesUsing].
	Read []string
	// Ports holds those that it listens on, such as "tcp/80".
	Ports []string

	dir        string
	args, jars []string
}

// Processes end while the script runs, so it ignores errors. The command lines are
// encoded, as its own holds the mark that ends a command's output.
const processScript = `cd /proc || exit
exec 2>/dev/null
stat -L -c '%n:%i' self/ns/pid [0-9]*/ns/pid; echo --
grep -aH '' [0-9]*/comm; echo --
grep -aHE '^0::|:name=systemd:' [0-9]*/cgroup; echo --
grep -aHE '^[^ ]+ ..x. .* /' [0-9]*/maps; echo --
find [0-9]*/fd [0-9]*/cwd \( -lname 'socket:*' -o -lname '*.[jw]ar*' \) -printf '%p:%l\n' -o -name cwd -printf '%p:cwd %l\n'; echo --` + socketsScript + `echo --
grep -aH '' [0-9]*/cmdline | tr '\0' '\t' | base64
exit 0`

// Processes returns the processes that have any file loaded.
func (h *Host) Processes(ctx context.Context) ([]Process, error) {
	output, err := h.Output(ctx, Script(processScript))
	if err != nil {
		return nil, fmt.Errorf("cannot list the processes of %s: %w", h.name, err)
	}
	return parseProcesses(output)
}

func parseProcesses(output string) ([]Process, error) {
	part, err := sections(output, 7)
	if err != nil {
		return nil, err
	}
	if len(part[0]) == 0 {
		return nil, fmt.Errorf("/proc lists no process")
	}
	_, ownNamespace, _ := strings.Cut(part[0][0], ":")
	listening := map[string]string{}
	for _, socket := range parseSockets(part[5]) {
		listening["socket:["+socket.inode+"]"] = socket.String()
	}
	byPID := map[int]*Process{}
	each := func(lines []string, read func(p *Process, text string)) {
		for _, line := range lines {
			if pid, text := splitProcLine(line); byPID[pid] != nil {
				read(byPID[pid], text)
			}
		}
	}
	for _, line := range part[0] {
		if pid, namespace := splitProcLine(line); pid != 0 && namespace == ownNamespace {
			byPID[pid] = &Process{PID: pid}
		}
	}
	each(part[1], func(p *Process, name string) { p.Name = name })
	each(part[2], func(p *Process, cgroup string) {
		if p.Unit == "" {
			p.Unit = unitOf(cgroup)
		}
	})
	each(part[3], (*Process).addMapping)
	each(part[4], func(p *Process, link string) {
		if dir, ok := strings.CutPrefix(link, "cwd "); ok {
			p.dir = dir
		} else if port := listening[link]; port != "" {
			p.Listening, p.Ports = true, append(p.Ports, port)
		} else if path.IsAbs(link) {
			p.jars = append(p.jars, upgradeSuffix.ReplaceAllString(strings.TrimSuffix(link, " (deleted)"), ""))
		}
	})
	commandLines, err := base64.StdEncoding.DecodeString(strings.Join(part[6], ""))
	if err != nil {
		return nil, fmt.Errorf("cannot read the processes' arguments: %w", err)
	}
	each(strings.Split(string(commandLines), "\n"), func(p *Process, line string) {
		p.args = append(p.args, strings.FieldsFunc(line, func(r rune) bool { return r == '\t' })...)
	})

	var processes []Process
	for _, pid := range slices.Sorted(maps.Keys(byPID)) {
		if p := byPID[pid]; len(p.Files) > 0 {
			p.Files, p.Stale = lists.Set(p.Files), lists.Set(p.Stale)
			processes = append(processes, *p)
		}
	}
	return processes, nil
}

// splitProcLine reads "PID/file:text".
func splitProcLine(line string) (pid int, text string) {
	file, text, _ := strings.Cut(line, ":")
	number, _, _ := strings.Cut(file, "/")
	pid, _ = strconv.Atoi(number)
	return pid, text
}

var (
	// scratchFile matches code that programs generate, and delete themselves.
	scratchFile = regexp.MustCompile(`^/(memfd:|SYSV|\[|#|(dev|run|tmp|var/tmp|var/cache|var/lib|home|root)/)`)
	// upgradeSuffix is what dpkg and rpm add to a name while they replace a file.
	upgradeSuffix = regexp.MustCompile(`(\.dpkg-(new|tmp)|;[0-9a-f]{8})$`)
)

func (p *Process) addMapping(line string) {
	_, file, _ := strings.Cut(line, " /")
	file, deleted := strings.CutSuffix("/"+file, " (deleted)")
	if deleted && scratchFile.MatchString(file) {
		return
	}
	file = upgradeSuffix.ReplaceAllString(file, "")
	p.Files = append(p.Files, file)
	if deleted {
		p.Stale = append(p.Stale, file)
	}
}

// unitOf returns the system's unit in a line of /proc/PID/cgroup.
func unitOf(cgroup string) string {
	for name := range strings.SplitSeq(cgroup, "/") {
		if strings.HasSuffix(name, ".service") || strings.HasSuffix(name, ".scope") {
			return name
		}
	}
	return ""
}

// Using returns the processes that have one of the files loaded.
func Using(all []Process, files []string) []Process {
	wanted := map[string]bool{}
	for _, file := range files {
		wanted[withoutUsr(file)] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(p Process) bool {
		return !slices.ContainsFunc(p.Files, func(file string) bool { return wanted[withoutUsr(file)] })
	})
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched || pattern == name
	})
}
