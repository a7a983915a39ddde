//go:build integration && linux

package hostcve_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"salve/internal/harness"
	"salve/internal/host/dnf/dnftest"
	"salve/internal/host/hosttest"
)

// scenarios are tests by name, each for a host of its own.
type scenarios map[string]func(*operator)

// Each scenario runs on a host with needrestart and dpkg-repack, and on one without,
// with the default times for settling and soaking. They mostly wait, so many run at once.
func TestWithDefaultFlags(t *testing.T) {
	t.Parallel()
	var all errgroup.Group
	all.SetLimit(12)
	// The longest come first.
	for _, group := range []scenarios{failedBoots, soundHosts, scriptletDamage, slowBreakage, otherWriters} {
		for name, scenario := range group {
			for kind, tools := range map[string]hosttest.Option{"bare": hosttest.Bare, "equipped": hosttest.Equipped} {
				all.Go(func() error {
					t.Run(name+"/"+kind, func(t *testing.T) {
						scenario(&operator{T: t, host: hosttest.Boot(t, tools), home: t.TempDir(), defaults: true})
					})
					return nil
				})
			}
		}
	}
	_ = all.Wait() // The subtests report for themselves.
}

// with installs the cases, and leaves their own check out.
func (o *operator) with(cases ...dnftest.Case) *operator {
	dnftest.Install(o.T, o.host, cases...)
	return o
}

// daemon is a service that is a shell script. No scriptlet restarts it.
func daemon(name, script, settings string) dnftest.Build {
	return dnftest.Build{Service: true, Files: map[string]string{
		"/usr/lib/" + name + "/run":                    script,
		"/usr/lib/systemd/system/" + name + ".service": fmt.Sprintf("[Service]\nExecStart=/bin/sh /usr/lib/%s/run\n%s\n[Install]\nWantedBy=multi-user.target", name, settings),
	}}
}

const idles = "sleep infinity"

// webServer answers 500 to the requests whose number, from 0 to 9, is below the given one.
func webServer(failing int) string {
	return fmt.Sprintf(`python3 -c 'import http.server, itertools
numbers = itertools.cycle(range(9, -1, -1))
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self): self.send_response(500 if next(numbers) < %d else 200); self.end_headers()
http.server.HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()'`, failing)
}

func scriptlet(name, script string) dnftest.Case {
	return dnftest.Upgrade(name, dnftest.Build{}, dnftest.Build{Scripts: "%post\n" + script})
}

func (e ending) blames(name, cause, detail string) ending {
	e.Helper()
	if got := e.exits(1).ends(name, harness.HealthFailure, cause).item(name).Detail; !strings.Contains(got, detail) {
		e.Errorf("the detail is %q, want %q in it", got, detail)
	}
	e.has(name, "1")
	return e
}

func (e ending) warns(text string) ending {
	e.Helper()
	if got := e.Targets[0].Warnings; !strings.Contains(strings.Join(got, "\n"), text) {
		e.Errorf("the warnings are %q, want %q in them", got, text)
	}
	return e
}

func (e ending) soaks(times int) ending {
	e.Helper()
	if got := strings.Count(e.said, " for 30s\n"); got != times {
		e.Errorf("salve soaked %d times, want %d", got, times)
	}
	return e
}

func (o *operator) invocation(unit string) string {
	return o.sh("systemctl show -p InvocationID " + unit)
}

var exitsLate = dnftest.Upgrade("late", daemon("late", idles, ""), daemon("late", "sleep 8; exit 1", ""))

var slowBreakage = scenarios{
	"a service exits after 8 s": func(o *operator) {
		o.with(exitsLate, dnftest.Clean(1)).patch().blames("late", "service_down", "late.service: has failed").ends("lib01", harness.Applied, "")
		o.sound()
	},
	"a service crashes every 3 s": func(o *operator) {
		const always = "Restart=always\nRestartSec=10ms"
		o.with(dnftest.Upgrade("loop", daemon("loop", idles, always), daemon("loop", "sleep 3; exit 1", always)))
		o.patch().blames("loop", "service_down", "loop.service: ")
		o.sound()
	},
	"a service fails 7 in 10 of its probes": func(o *operator) {
		o.with(dnftest.Upgrade("flaky", daemon("flaky", webServer(0), ""), daemon("flaky", webServer(7), "")))
		file := filepath.Join(o.home, "health.yaml")
		if err := os.WriteFile(file, []byte("probes: [http://localhost:8080/]"), 0o600); err != nil {
			o.Fatal(err)
		}
		o.host.Await(o.T, "curl -fs localhost:8080")
		o.patch("--health-file", file).blames("flaky", "health", "500")
		o.sound()
	},
	"a library kills its service at the next start": func(o *operator) {
		const site = "/usr/lib/python3/dist-packages/"
		library := func(text string) dnftest.Build {
			return dnftest.Build{Files: map[string]string{site + "deeplib/__init__.py": text}}
		}
		o.with(dnftest.Upgrade("python3-deeplib", library("ready = True"), library("raise ImportError('gone')")))
		o.host.WriteFile(o.T, site+"middle.py", "from deeplib import ready\n", 0o644)
		for name, imports := range map[string]string{"app": "middle", "other": "json"} {
			o.host.WriteFile(o.T, "/srv/"+name+"/main.py", "import time, settings\ntime.sleep(1e6)\n", 0o644)
			o.host.WriteFile(o.T, "/srv/"+name+"/settings.py", "import "+imports+"\n", 0o644)
			o.host.WriteFile(o.T, "/etc/systemd/system/"+name+".service", "[Service]\nExecStart=/usr/bin/python3 -B /srv/"+name+"/main.py\n", 0o644)
		}
		o.sh("systemctl daemon-reload; systemctl start app other")
		other := o.invocation("other")
		o.patch().says("restarts app.service").blames("python3-deeplib", "service_down", "app.service: has failed")
		if o.sh("systemctl is-active app"); o.invocation("other") != other {
			o.Error("a service that does not import the library was restarted")
		}
		o.sound()
	},
}

func TestALateFailureStopsAtTheCanary(t *testing.T) {
	t.Parallel()
	hosts := hosttest.BootMany(t, 3, hosttest.Bare)
	for _, m := range hosts {
		dnftest.Install(t, m, exitsLate)
	}
	o := &operator{T: t, host: hosts[0], home: t.TempDir(), defaults: true}
	o.patch("web2", "web3").blames("late", "service_down", "late.service: has failed")
	for _, m := range hosts {
		m.Sh(t, "rpm -q late-1; systemctl is-active late")
	}
}

var scriptletDamage = scenarios{
	"services stop, and the user's check passes": func(o *operator) {
		o.with(scriptlet("stopper", "systemctl stop one two"), dnftest.Case{Installed: []dnftest.Build{
			{Name: "one", Version: "1", Service: true}, {Name: "two", Version: "1", Service: true},
		}})
		// The plain upgrade is reverted. It is kept once a strategy starts both again.
		o.patch("--health", "true").says("one.service: no longer runs; two.service: no longer runs").exits(0).soaks(1)
		o.sh("systemctl is-active one; systemctl is-active two")
	},
	"a configuration becomes invalid": func(o *operator) {
		// Nothing in the second says which file it writes.
		o.with(scriptlet("web", "echo 'nonsense;' >/etc/nginx/conf.d/bad.conf"), scriptlet("login", "sh /srv/helper"))
		o.sh("echo 'echo Nonsense >>/etc/ssh/sshd_config; echo key >/etc/ssh/deploy.key' >/srv/helper")
		e := o.patch().blames("web", "bad_config", "the configuration of nginx").blames("login", "bad_config", "the configuration of sshd").soaks(0)
		e.saved("/etc/ssh/sshd_config", "Nonsense").left("/etc/ssh/deploy.key", "key")
		o.sh("nginx -t; sshd -t")
		o.sound()
	},
	"a stopped and disabled service starts": func(o *operator) {
		o.with(dnftest.Upgrade("asleep", dnftest.Build{Service: true}, dnftest.Build{Service: true, Scripts: "%post\nsystemctl daemon-reload; systemctl enable --now asleep"}))
		o.sh("systemctl disable --now asleep")
		o.patch().exits(0).warns("asleep.service").soaks(0)
		o.sh("if systemctl is-active asleep || systemctl is-enabled asleep; then exit 1; fi")
	},
}

var soundHosts = scenarios{
	"a service takes 25 s to start": func(o *operator) {
		// The third version is broken, and so the revert has to wait for the first.
		c := dnftest.Upgrade("slow", daemon("slow", "[ ! -e /run/slow ] || sleep 25; "+webServer(0), ""), daemon("slow", "sleep 25; "+webServer(0), ""), daemon("slow", "exit 1", ""))
		o.with(c).host.Await(o.T, "curl -fs localhost:8080 && touch /run/slow")
		e := o.patch().exits(0).says("slow.service took")
		if tried := e.item("slow").Tried; !slices.Contains(tried, "minimal upgrade") {
			o.Errorf("the strategies were %q", tried)
		}
		o.has("slow", "2")
		o.sh("curl -fs localhost:8080")
	},
	"unrelated units fail meanwhile": func(o *operator) {
		o.with(gated("quiet"), dnftest.Upgrade("served", dnftest.Build{Service: true}, dnftest.Build{Service: true}), dnftest.Removes("pushy"))
		o.host.WriteFile(o.T, "/etc/systemd/system/backup.service", "[Service]\nType=oneshot\nExecStart=/bin/false\n", 0o644)
		o.host.WriteFile(o.T, "/etc/systemd/system/stranger.service", "[Service]\nExecStart=/usr/bin/python3 -m http.server -b 127.0.0.1 8081\n", 0o644)
		o.sh("systemctl daemon-reload; systemctl start stranger")
		o.host.Await(o.T, "curl -fs localhost:8081")
		_, wait := o.start(o.patchArgs()...)
		o.awaitGate("quiet")
		o.sh("systemctl start backup || :; systemctl kill --signal=KILL stranger")
		o.openGate("quiet")
		e := wait().ends("quiet", harness.Applied, "").ends("served", harness.Applied, "").warns("backup.service").warns("stranger.service").soaks(1)
		o.runs("revert", e.Run).exits(0)
		o.sh("systemctl is-failed backup; systemctl is-failed stranger; systemctl is-active served")
	},
}

// needsRun is healthy until /run is emptied.
var needsRun = func() dnftest.Case {
	broken := daemon("culprit", "[ -e /run/culprit ] && "+idles, "")
	broken.Scripts = "%post\ntouch /run/culprit"
	return dnftest.Upgrade("culprit", daemon("culprit", idles, ""), broken)
}()

var failedBoots = scenarios{
	"an ordinary update breaks the boot": func(o *operator) {
		// A service that is started by hand is not missed after the boot.
		o.with(needsRun, dnftest.Upgrade("glibc"), dnftest.Case{Installed: []dnftest.Build{{Name: "manual", Version: "1", Service: true}}})
		o.sh("systemctl disable manual")
		e := o.patch("--reboot").blames("culprit", "service_down", "after the reboot").ends("glibc", harness.Applied, "")
		o.has("glibc", "2")
		o.sound()
		o.runs("revert", e.Run).exits(0)
		o.has("glibc", "1")
		o.sound()
	},
}

func TestAFailedBootNamesAnEarlierRun(t *testing.T) {
	o := newOperator(t, hosttest.Bare).with(needsRun, dnftest.Upgrade("glibc"))
	first := o.patch("--package", "culprit").exits(0)
	second := o.patch("--reboot", "--soak", "2s").exits(2).says("The changes of run " + first.Run)
	o.salve("runs", "revert", first.Run, "--force", "--yes", "--format", "json").exits(0)
	o.runs("revert", second.Run).exits(0)
	o.has("culprit", "1", "glibc", "1")
	o.sound()
}

func TestAFaultThatOutlastsTheSoakGoesToItsOwnChange(t *testing.T) {
	fuse := dnftest.Upgrade("fuse", daemon("fuse", idles, ""), daemon("fuse", "until [ -e /var/tmp/spark ]; do sleep 0.2; done; exit 1", ""))
	// glibc has a later turn, and its script does not name the service.
	o := newOperator(t, hosttest.Bare).with(fuse, scriptlet("glibc", "touch /var/tmp/spark; sleep 2"))
	o.patch("--soak", "1s").blames("fuse", "service_down", "fuse.service: has failed").ends("glibc", harness.NeedsReboot, "")
	o.sound()
}
