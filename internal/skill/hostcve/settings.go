package hostcve

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"salve/internal/host"
	"salve/internal/host/packages"
	"salve/internal/vuln"
)

// Settings are all that a run needs beside its hosts' names. Their JSON is a
// stored format, and holds no secret. The lists of packages hold patterns such
// as "php-*", for binary or source packages.
type Settings struct {
	Host host.Settings `json:"host"`
	// Severity is the lowest to apply, if it is set.
	Severity vuln.Severity `json:"severity,omitempty"`
	// Advisories holds advisory and CVE ids.
	Advisories []string `json:"advisories,omitempty"`
	Packages   []string `json:"packages,omitempty"`
	Exclude    []string `json:"exclude,omitempty"`
	// Report, if set, limits the run to what another scanner found.
	Report *Report `json:"report,omitempty"`

	AllowRemove []string `json:"allow_remove,omitempty"`
	// DataPackages adds to those known to own data. AllowData consents to their
	// upgrade without a snapshot.
	DataPackages []string `json:"data_packages,omitempty"`
	AllowData    []string `json:"allow_data,omitempty"`
	// AllowIrreversible upgrades a package whose old version cannot be saved.
	AllowIrreversible bool          `json:"allow_irreversible,omitempty"`
	LockWait          time.Duration `json:"lock_wait"`
}

var packagePattern = regexp.MustCompile(`^[A-Za-z0-9_*?][A-Za-z0-9+._*?-]{0,254}$`)

// Check fails for an id or a package pattern that is not one.
func (s Settings) Check() error {
	for _, id := range s.Advisories {
		if !packages.ValidID(id) {
			return fmt.Errorf("%.80q is not an advisory id, such as RLSA-2026:0001 or CVE-2026-0001", id)
		}
	}
	for _, pattern := range slices.Concat(s.Packages, s.Exclude, s.AllowRemove, s.DataPackages, s.AllowData) {
		if !packagePattern.MatchString(pattern) {
			return fmt.Errorf("%.80q is not a package name, or a pattern such as php-*", pattern)
		}
	}
	return nil
}

// matches reports whether a pattern fits one of the names.
func matches(patterns []string, names ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
			return matched
		})
	})
}

// The reboot groups of skill.yaml.
const (
	groupSystem = "system"
	groupKernel = "kernel"
)

var (
	// systemPackages are loaded at boot, or by processes that cannot be restarted.
	systemPackages = []string{
		"glibc", "libc6", "systemd", "systemd-libs", "libsystemd0", "udev", "systemd-udev",
		"dbus", "dbus-broker", "dbus-daemon", "dbus-libs", "libdbus-1-3",
		"linux-firmware", "firmware-*", "microcode_ctl", "*-microcode",
		"grub2-pc", "grub2-efi-*", "grub-pc", "grub-efi-*", "shim-x64", "shim-aa64", "shim-signed",
	}
	// dataPackages may convert their data on the first start of a new version,
	// which putting the old package back does not undo. A name counts with or
	// without its series.
	dataPackages = []string{
		"postgresql-server", "postgresql-[0-9]", "postgresql-[0-9][0-9]",
		"mysql-server*", "mysql-community-server*", "mariadb-server*", "percona-server-server*", "percona-xtradb-cluster-server*",
		"mongodb-server", "mongodb-org-server", "redis", "redis-server", "valkey", "valkey-server",
		"etcd", "etcd-server", "rabbitmq-server", "elasticsearch", "opensearch", "cassandra", "couchdb",
		"influxdb*", "clickhouse-server", "firebird*-server", "slapd", "openldap-servers", "389-ds-base",
		"ipa-server", "ceph-osd", "ceph-mon", "gitlab-[ce]e",
	}
)

func rebootGroup(u packages.Update) string {
	switch names := packages.Names(u.Fixes); {
	case u.Kernel():
		return groupKernel
	case matches(systemPackages, names...) || u.Reboot:
		return groupSystem
	}
	return ""
}

// series matches the version in a name such as mysql8.4-server or redis6.
var series = regexp.MustCompile(`([A-Za-z])[0-9][0-9.]*(-|$)`)

func (s Settings) ownsData(p packages.Package) bool {
	return matches(dataPackages, p.Name, series.ReplaceAllString(p.Name, "$1$2")) || matches(s.DataPackages, p.Name)
}

// mayChangeData reports whether a package's data is safe, or the user's risk.
func (s Settings) mayChangeData(p packages.Package) bool {
	return !s.ownsData(p) || s.Host.Snapshot != "" || matches(s.AllowData, p.Name, p.Source)
}
