package host

import (
	"maps"
	"slices"
	"testing"
	"time"
)

func TestStateTellsUnitsApart(t *testing.T) {
	s, err := parseState(`boot
32768 60999
500.0 1.0
--
--
app.service loaded active running App
slow.service loaded activating start Slow
loop.service loaded activating auto-restart Loop
idle.service loaded active running Idle
idle.socket loaded active listening Idle
backup.service loaded failed failed Backup
session-1.scope loaded active running Session
--
Id=app.service
UnitFileState=disabled
NRestarts=4
ExecMainStartTimestampMonotonic=490000000

Id=slow.service

Id=idle.service
TriggeredBy=idle.socket
UnitFileState=static
--
installed app.service
installed asleep.service
installed backup.service
enabled slow.service
masked gone.service
`)
	if err != nil {
		t.Fatal(err)
	}
	for name, pair := range map[string][2][]string{
		"running": {s.Running, {"app.service"}},
		"failed":  {s.Failed, {"backup.service", "loop.service"}},
		"active":  {s.Active, {"app.service", "idle.service", "idle.socket", "slow.service"}},
		"stopped": {s.Stopped, {"asleep.service"}},
		"enabled": {s.Enabled, {"slow.service"}},
		"masked":  {s.Masked, {"gone.service"}},
	} {
		if !slices.Equal(pair[0], pair[1]) {
			t.Errorf("%s: got %q, want %q", name, pair[0], pair[1])
		}
	}
	if app := s.Services["app.service"]; !app.Disabled || app.Age != 10*time.Second || !app.cycles() {
		t.Errorf("got %+v", app)
	}
}

func TestOnlyAStartingServiceIsWaitedFor(t *testing.T) {
	port, check := Problem{Unit: "slow", kind: notReady}, Problem{kind: failedCheck}
	for _, c := range []struct {
		problems []Problem
		starting []string
		want     bool
	}{
		{[]Problem{port, check}, []string{"slow"}, true},
		{[]Problem{check}, nil, false},
		{[]Problem{port}, []string{"other"}, false},
		{[]Problem{port, {Check: LoginCheck}}, []string{"slow"}, false},
	} {
		if got := awaitable(c.problems, c.starting); got != c.want {
			t.Errorf("%v with %q starting: got %v", c.problems, c.starting, got)
		}
	}
	h := &Host{settings: Settings{Health: HealthPlan{All: Checks{Settle: 10 * time.Second}}}}
	h.learnStart("slow", 25*time.Second)
	h.learnStart("slow", time.Second)
	if allowed := h.startTimeouts(); allowed("slow") != time.Minute || allowed("unseen") != firstStart {
		t.Errorf("got %s and %s", allowed("slow"), allowed("unseen"))
	}
}

func TestConfigTestsFollowUnitsAndFiles(t *testing.T) {
	var names []string
	for _, test := range configTestsOf([]string{"haproxy.service"}, []string{"/etc/ssh/sshd_config.d/a.conf", "/etc/ssh/ssh_config", "/etc/nginx.bak/x", "/etc/sudoers.d/ops"}) {
		names = append(names, test.Name)
	}
	if want := []string{"sshd", "sudo", "HAProxy", "PAM"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestLibrariesAreFoundThroughTheirImporters(t *testing.T) {
	for i, files := range [][]string{
		{"/usr/lib64/python3.9/site-packages/yaml/nodes.py", "/usr/lib/python3/dist-packages/yaml.py", "/usr/lib/python3/dist-packages/__pycache__/x.pyc"},
		{"/usr/share/perl5/vendor_perl/yaml/Tiny.pm", "/usr/lib/x86_64-linux-gnu/perl5/5.36/auto/yaml/XS.so", "/usr/share/doc/perl5/x"},
		{"/usr/lib/ruby/vendor_ruby/yaml.rb", "/usr/share/gems/gems/yaml-0.2/lib/store.rb"},
		{"/usr/share/nodejs/yaml/index.js", "/usr/lib/node_modules/@yaml/core/index.js"},
		{"/usr/share/php/yaml/Parser.php", "/usr/share/pear/yaml.php"},
	} {
		if got := interpreters[i].modules(files); len(got) != 1 || len(got["yaml"]) != 2 {
			t.Errorf("got %q", got)
		}
	}
	leadsTo := importers("requests import os, urllib3\nurllib3 from idna\nidna import requests\nyaml import os\n", []string{"idna"})
	if got := slices.Sorted(maps.Keys(leadsTo)); !slices.Equal(got, []string{"idna", "requests", "urllib3"}) {
		t.Errorf("got %q", got)
	}
}

func TestAScriptControlsTheUnitsThatItNames(t *testing.T) {
	for script, want := range map[string]bool{
		"systemctl start backup": true, "invoke-rc.d backup restart": true, `unit="backup.service"`: true,
		"cp conf conf.backup": false, "systemctl start backups": false,
	} {
		if controls(script, "backup.service") != want {
			t.Errorf("%q: want %v", script, want)
		}
	}
}
