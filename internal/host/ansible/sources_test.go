package ansible

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// asListing is what ansible-inventory of ansible-core 2.19 prints, in its layout.
const asListing = `{
	"_meta": {
		"hostvars": {
			"2001:db8::1": {"ansible_user": "anyone", "ansible_password": "hunter2"},
			"w1": {"ansible_host": {"__ansible_unsafe": "10.0.0.1"}, "ansible_port": 22, "tags": ["a"], "none": null},
			"w2": {"ansible_host": {"__ansible_vault": "$ANSIBLE_VAULT;1.1;AES256\n3030\n"}}
		},
		"profile": "inventory_legacy"
	},
	"all": {"children": ["ungrouped", "empty", "web", "db"], "vars": {"ansible_user": "exported"}},
	"db": ["d1"],
	"ungrouped": {"hosts": ["lone"]},
	"web": {"hosts": ["w1", "2001:db8::1", "w2"]}
}`

func selects(t *testing.T, v *Inventory, pattern, want string) {
	t.Helper()
	if got, err := v.Select(pattern); strings.Join(got, " ") != want {
		t.Errorf("%s is %q (%v), want %s", pattern, got, err, want)
	}
}

func routes(t *testing.T, v *Inventory, host, want string) {
	t.Helper()
	route, err := v.Route(host)
	if got, _ := json.Marshal(route); string(got) != want {
		t.Errorf("%s has %s (%v), want %s", host, got, err, want)
	}
}

func TestTheListingOfAnsibleInventory(t *testing.T) {
	for name, text := range map[string]string{"hosts.json": asListing, "listing": "\ufeff" + strings.ReplaceAll(asListing, "\n", "\r\n")} {
		v, err := read(t, name, text)
		if err != nil {
			t.Fatal(err)
		}
		selects(t, v, "all", "lone w1 2001:db8::1 w2 d1")
		selects(t, v, "ungrouped,db,empty", "lone d1")
		routes(t, v, "w1", `{"address":"10.0.0.1","user":"exported","port":"22"}`)
		routes(t, v, "2001:db8::1", `{"user":"anyone"}`)
		if _, err := v.Route("w2"); err == nil || !strings.Contains(err.Error(), "encrypted") {
			t.Errorf("an address from a vault gives %v", err)
		}
	}
	for text, want := range map[string]string{
		asListing[:200]: "not JSON at byte", `{"_meta": {}, "web": {"hosts": "hunter2"}}`: "arrays of hosts",
		`{"a": {"children": ["b"]}, "b": {"children": ["a"]}}`: "its own child",
	} {
		if _, err := read(t, "hosts.json", text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func folderWith(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return dir
}

func TestSeveralSourcesAreJoined(t *testing.T) {
	dir := folderWith(t, map[string]string{
		"prod/20-web.ini": "d1\n[web]\nw1 ansible_user=first ansible_port=1", "prod/10-db.yml": "db: {hosts: {d1: }}", "prod/eu/hosts": "[web]\nw2",
		"prod/README.md": "Not: an: inventory", "prod/20-web.ini~": "old", "prod/.git/HEAD": "ref: x", "prod/group_vars/web.yml": "ansible_host: gate",
		"extra/hosts": "[spare]\nw1 ansible_user=second\nw3", "extra/host_vars/w2": "ansible_port: 2",
	})
	v, err := Read(filepath.Join(dir, "prod"), filepath.Join(dir, "extra", "hosts"))
	if err != nil {
		t.Fatal(err)
	}
	selects(t, v, "all", "d1 w1 w2 w3")
	selects(t, v, "web:!spare", "w2")
	routes(t, v, "w1", `{"address":"gate","user":"second","port":"1"}`)
	routes(t, v, "w2", `{"address":"gate","port":"2"}`)

	// To pass over a file would leave its hosts unpatched, and its groups unspared.
	dir = folderWith(t, map[string]string{"hosts": "a", "cloud/aws_ec2.yml": "plugin: aws_ec2"})
	if _, err := Read(dir); err == nil || !strings.Contains(err.Error(), "aws_ec2.yml: salve runs no inventory script") {
		t.Errorf("got %v", err)
	}
}

func TestANearMissOfAKeyIsWarnedOf(t *testing.T) {
	for name, c := range map[string][2]string{
		"a.ini":  {"a Ansible_Host=hunter2 ansible_hosts=x\nb Ansible_Host=y", "Ansible_Host"},
		"b.ini":  {"a\n[all:vars]\nansible host = hunter2", "ansible host"},
		"a.yml":  {`all: {hosts: {a: {"ansible_host ": hunter2}}}`, "ansible_host "},
		"a.json": {`{"_meta": {"hostvars": {"a": {"ansible-host": "hunter2"}}}, "all": {"hosts": ["a"]}}`, "ansible-host"},
	} {
		v, err := read(t, name, c[0], "host_vars/a.yml", "ANSIBLE_PORT: 2")
		if err != nil {
			t.Fatal(err)
		}
		routes(t, v, "a", "{}")
		for i, warning := range v.Warnings {
			v.Warnings[i] = filepath.Base(warning)
		}
		want := []string{name + `: the key "` + c[1] + `" is ignored; did you mean ansible_host?`, `a.yml: the key "ANSIBLE_PORT" is ignored; did you mean ansible_port?`}
		if !slices.Equal(v.Warnings, want) {
			t.Errorf("got %q, want %q", v.Warnings, want)
		}
	}
}
