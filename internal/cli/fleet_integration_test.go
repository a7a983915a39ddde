//go:build integration && linux

package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"salve/internal/fleet"
	"salve/internal/fleet/fleettest"
	"salve/internal/harness"
	"salve/internal/host/dnf/dnftest"
	"salve/internal/host/hosttest"
	"salve/internal/status"
	"salve/internal/store/storetest"
)

// A daemon is a salve in the background, with a home of its own, as on another machine.
type daemon struct {
	*exec.Cmd
	log string
}

func (w *workspace) background(args ...string) daemon {
	home := w.TempDir()
	d := daemon{w.command(args...), filepath.Join(home, "log")}
	log, err := os.Create(d.log)
	if err != nil {
		w.Fatal(err)
	}
	defer log.Close()
	d.Env, d.Stdout, d.Stderr = append(slices.Clone(d.Env), "SALVE_HOME="+home), log, log
	if err := d.Start(); err != nil {
		w.Fatal(err)
	}
	w.Cleanup(func() { d.kill(); w.Logf("salve %s\n%s", args[0], d.said()) })
	return d
}

func (d daemon) kill() { _, _ = d.Process.Kill(), d.Wait() }

func (d daemon) said() string {
	text, _ := os.ReadFile(d.log)
	return string(text)
}

// inventoryOf reaches the hosts by its own variables alone.
func inventoryOf(t *testing.T, hosts []*hosttest.Machine) (text, key string) {
	text = "[web]\n"
	for _, m := range hosts {
		options, err := exec.Command("ssh", "-G", "-F", m.SSHConfig, m.Name).Output()
		if err != nil {
			t.Fatal(err)
		}
		option := func(name string) string {
			return string(regexp.MustCompile(`(?m)^` + name + ` (.*)`).FindSubmatch(options)[1])
		}
		key = option("identityfile")
		text += fmt.Sprintf("%s ansible_port=%s ansible_ssh_private_key_file=%s ansible_ssh_extra_args='-o HostKeyAlias=%[1]s -o UserKnownHostsFile=%[4]s'\n",
			m.Name, option("port"), key, option("userknownhostsfile"))
	}
	return text + "[web:vars]\nansible_host=127.0.0.1\nansible_user=admin\n", key
}

func TestFiveHostsTwoWorkersAndABadCanary(t *testing.T) {
	w := newWorkspace(t)
	temporal := fleettest.Start(t)
	w.env = append(w.env, "PATH="+os.Getenv("PATH"), "SALVE_STORE="+storetest.Start(t).Database(t), "SALVE_TEMPORAL="+temporal.Address)
	// Each package logs its installs. The second also waits in the middle of its transaction.
	const logged = "%post\necho %{name} >>/var/tmp/installs\n"
	hosts := hosttest.BootMany(t, 5)
	for _, m := range hosts {
		dnftest.Install(t, m,
			dnftest.Upgrade("bad", dnftest.Build{}, dnftest.Build{Check: "false", Scripts: logged}),
			dnftest.Upgrade("slow", dnftest.Build{}, dnftest.Build{Scripts: logged + "while [ -e /var/tmp/gate ]; do sleep 0.2; done"}))
	}
	victim := hosts[2]
	victim.Sh(t, "touch /var/tmp/gate")
	inventory, keyFile := inventoryOf(t, hosts)
	w.write("hosts.ini", inventory)
	workers := []daemon{w.background("worker", "--slots", "2"), w.background("worker", "--slots", "2")}

	operator := w.background("patch", "-i", "hosts.ini", "web", "--ssh-config", "none", "--yes", "--settle", "0", "--health", dnftest.Health+" # private")
	victim.Await(t, "grep -q slow /var/tmp/installs")
	doomed := slices.IndexFunc(workers, func(d daemon) bool { return strings.Contains(d.said(), "web3  applying") })
	workers[doomed].kill()
	// The rollout also outlives the command that started it.
	operator.kill()
	resumed := w.background("runs", "resume", "last")
	for deadline := time.Now().Add(3 * time.Minute); !strings.Contains(workers[1-doomed].said(), "web3  resuming"); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the other worker did not take the host over")
		}
	}
	victim.Sh(t, "rm /var/tmp/gate")
	if _ = resumed.Wait(); resumed.ProcessState.ExitCode() != status.ExitGateFailed {
		t.Errorf("the exit code is %d", resumed.ProcessState.ExitCode())
	}
	w.holds(operator.said(), "canary: 1 host of 5", "holding back what broke web1: RLSA-2026:bad")
	w.holds(resumed.said(), "web3  verified and kept", "5 applied, 4 not attempted, 1 failed a health check")

	var record struct {
		Run    struct{ ID, State string }
		Events []harness.Event
	}
	if shown := w.salve("runs", "show", "last", "--format", "json"); json.Unmarshal([]byte(shown.stdout), &record) != nil || record.Run.State != "finished" {
		t.Fatalf("got %+v", shown)
	}
	steps := map[string]string{}
	for _, e := range record.Events {
		if e.Seq != strings.Count(steps[e.Target], " ")+1 {
			t.Errorf("%s: event %d follows %s", e.Target, e.Seq, steps[e.Target])
		}
		steps[e.Target] += string(e.Kind) + " "
	}
	w.holds(steps["web3"], "beginning applying resumed evaluating kept rescanned")
	for i, m := range hosts {
		m.Sh(t, dnftest.Health+"; [ ! -L /var/lib/salve/lock ]")
		if versions := dnftest.Versions(t, m, "bad") + dnftest.Versions(t, m, "slow"); versions != "12" || !strings.HasSuffix(steps[m.Name], "finished ") {
			t.Errorf("%s has the versions %s, after %s", m.Name, versions, steps[m.Name])
		}
		if installs := m.Sh(t, "cat /var/tmp/installs"); i > 0 && installs != "slow\n" {
			t.Errorf("%s has installed %q", m.Name, installs)
		}
	}

	history := temporal.History(t, "salve-"+record.Run.ID+"-work")
	w.holds(history, "RLSA-2026:bad")
	for _, private := range []string{"PRIVATE KEY", keyFile, "# private", storetest.Password, testKey} {
		if strings.Contains(history, private) {
			t.Errorf("Temporal's history holds %q", private)
		}
	}
}

func TestTheTrialTriagesAListOfRepositories(t *testing.T) {
	w := newWorkspace(t)
	path := os.Getenv("SALVE_TEST_POSTGRES") + ":" + filepath.Dir(os.Getenv("SALVE_TEST_TEMPORAL")) + ":" + os.Getenv("PATH")
	w.env = append(w.env, "PATH="+path)
	commit := exec.Command("sh", "-ec", "git init -qb trunk; git add .; git -c user.name=test -c user.email=test@localhost commit -qm First")
	commit.Dir, commit.Env = filepath.Join(w.dir, "maven"), w.env
	if said, err := commit.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	w.write("list.txt", fmt.Sprintf("cargo\nfile://%s trunk\nfile://%[1]s nowhere\n", commit.Dir))

	trial := exec.Command(filepath.Join(examplesDir(t), "fleet", "trial"))
	trial.Dir, trial.Stderr = w.dir, t.Output()
	trial.Env = append(slices.Clone(w.env), "TRIAL_DASHBOARD_PORT=0", "TRIAL_POSTGRES_PORT="+storetest.FreePort(t), "TRIAL_TEMPORAL_PORT="+storetest.FreePort(t))
	output, err := trial.StdoutPipe()
	if err != nil || trial.Start() != nil {
		t.Fatal("the trial did not start")
	}
	defer func() {
		if _ = trial.Process.Signal(os.Interrupt); trial.Wait() != nil || w.salve("runs", "list").code != status.ExitTrouble {
			t.Errorf("the trial did not stop its servers: %v", trial.ProcessState)
		}
	}()
	dashboard, found := "", false
	for lines := bufio.NewScanner(output); !found && lines.Scan(); {
		if setting, ok := strings.CutPrefix(lines.Text(), "  export "); ok {
			w.env = append(w.env, setting)
		}
		dashboard, found = strings.CutPrefix(lines.Text(), "The dashboard is at ")
	}
	address, token, _ := strings.Cut(dashboard, "?token=")

	w.holds(w.salve("triage", "--repos", "list.txt", "--notes", "x").stderr, "--notes is not sent to workers", "SALVE_NOTES")
	run := w.salve("triage", "--repos", "list.txt", "--format", "json", "--fail-on", "never")
	var result struct{ Repositories []fleet.Triaged }
	if err := json.Unmarshal([]byte(run.stdout), &result); err != nil || run.code != status.ExitTrouble || len(result.Repositories) != 3 {
		t.Fatalf("got %+v", run)
	}
	for _, r := range result.Repositories[:2] {
		if !r.Passed || r.Undecided == 0 || r.Run == "" {
			t.Errorf("got %+v", r)
		}
	}
	w.holds(result.Repositories[2].Error, "cannot clone it", "nowhere")
	status, body := get(t, address+"api/exposure/CVE-2021-44228", token)
	if w.holds(body, "maven trunk"); status != http.StatusOK {
		t.Errorf("the status is %d", status)
	}
}
