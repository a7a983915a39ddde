//go:build integration && linux

package dnftest

import "fmt"

// ID is the id of the advisory of a case made for a package.
func ID(name string) string { return "RLSA-2026:" + name }

// Upgrade is a package at version 1, with an advisory for version 2. The builds
// need neither name nor version; any after the second are version 3 and up.
func Upgrade(name string, builds ...Build) Case {
	builds = append(builds, make([]Build, max(0, 2-len(builds)))...)
	for i := range builds {
		builds[i].Name, builds[i].Version = name, fmt.Sprint(i+1)
	}
	return Case{Installed: builds[:1:1], Offered: builds[1:], Errata: []Erratum{{ID: ID(name), Version: "2", Names: []string{name}}}}
}

// Clean is n upgrades that go well, of lib01 and onwards.
func Clean(n int) Case {
	var cases []Case
	for i := range n {
		cases = append(cases, Upgrade(fmt.Sprintf("lib%02d", i+1)))
	}
	return Join(cases...)
}

func bystander(b Build) Case {
	b.Version = "1"
	return Case{Installed: []Build{b}}
}

// These cases have no cure.

// BreaksHealth fails its check at the fixed version.
func BreaksHealth(name string) Case { return Upgrade(name, Build{}, Build{Check: "false"}) }

// Removes obsoletes the package name-tools.
func Removes(name string) Case {
	return Join(Upgrade(name, Build{}, Build{Tags: "Obsoletes: " + name + "-tools"}), bystander(Build{Name: name + "-tools"}))
}

// Conflicts with the package name-plugin, which has no newer version.
func Conflicts(name string) Case {
	return Join(Upgrade(name), bystander(Build{Name: name + "-plugin", Tags: "Requires: " + name + " < 2"}))
}

// Unsigned has no signature at the fixed version.
func Unsigned(name string) Case { return Upgrade(name, Build{}, Build{Unsigned: true}) }

// Unfixed has an advisory for a version that no repository has.
func Unfixed(name string) Case {
	c := Upgrade(name)
	c.Errata[0].Version = "3"
	return c
}

// Each of these fails a plain upgrade, and yields to another strategy.

// NewestBreaks is healthy at the fixed version, and not at the newest. The cure
// is upgrade_minimal.
func NewestBreaks(name string) Case { return Upgrade(name, Build{}, Build{}, Build{Check: "false"}) }

// FileConflict takes a file over from name-plugin, whose next version gives it
// up. The cure is upgrade_with.
func FileConflict(name string) Case {
	path, plugin := "/usr/share/"+name+"/shared", name+"-plugin"
	return Join(Upgrade(name, Build{}, Build{Files: map[string]string{path: "new"}}), Case{
		Installed: []Build{{Name: plugin, Version: "1", Files: map[string]string{path: "old"}}},
		Offered:   []Build{{Name: plugin, Version: "2"}},
	})
}

// StopsService stops its service and does not start it again. The cure is
// restart_service.
func StopsService(name string) Case {
	return Upgrade(name, Build{Service: true}, Build{Service: true, Scripts: "%pre\nsystemctl stop " + name})
}

// MirrorMoves has its file renamed in the repository after the scan, when
// [Health] first runs. The cure is refresh_metadata.
func MirrorMoves(name string) Case {
	file := Repo + "/" + name + "-2-1.noarch.rpm"
	return Upgrade(name, Build{Check: fmt.Sprintf("[ ! -f %s ] || { mv %[1]s %[1]s.moved.rpm && publish; }", file)})
}

// KillsDNFOnce has dnf killed in the middle of its first transaction. The cure
// is repair_transaction.
func KillsDNFOnce(name string) Case {
	return Upgrade(name, Build{}, Build{Scripts: "%post\nif mkdir /var/tmp/" + name + ".killed; then kill -9 $PPID; fi"})
}
