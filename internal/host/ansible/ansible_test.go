package ansible

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"salve/internal/host"
)

const asINI = `# The shop
lone ansible_host=2001:db8::1
[web]
web[08:10]
edge.example:2200 ansible_user="deploy" ansible_password=hunter2  # the old one
[db]
db-[a:b] ansible_ssh_host=192.0.2.7
web09
[web:vars]
ansible_user = www
ansible_ssh_common_args='-o ProxyCommand="ssh -W %h:%p gate"'
[prod:children]
web
db
[prod:vars]
ansible_user=prod
ansible_port=2022
[all:vars]
ansible_user=anyone
`

const asYAML = `# The shop
all:
  vars: {ansible_user: anyone, secret: !vault x}
  hosts:
    lone: {ansible_host: "2001:db8::1"}
  children:
    prod:
      vars: &prod {ansible_user: prod, ansible_port: 2022}
      children:
        web:
          hosts:
            web[08:10]:
            edge.example:2200: {ansible_user: deploy, ansible_password: hunter2}
          vars:
            <<: *prod
            ansible_user: www
            ansible_ssh_common_args: -o ProxyCommand="ssh -W %h:%p gate"
        db:
          hosts:
            db-[a:b]: {ansible_ssh_host: 192.0.2.7}
            web09:
`

func read(t *testing.T, name, text string, beside ...string) (*Inventory, error) {
	t.Helper()
	dir, files := t.TempDir(), append([]string{name, text}, beside...)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(files[i+1]), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return Read(filepath.Join(dir, name))
}

func TestEachWayOfWritingAnInventoryGivesTheSame(t *testing.T) {
	fromWindows, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(asINI, "\n", "\r\n"))
	jump := []string{"-o", "ProxyCommand=ssh -W %h:%p gate"}
	for name, text := range map[string]string{"hosts": asINI, "HOSTS.INI": fromWindows, "hosts.yml": asYAML, "production": "\ufeff" + asYAML} {
		v, err := read(t, name, text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for pattern, want := range map[string]string{
			"all": "lone web08 web09 web10 edge.example db-a db-b", "ungrouped": "lone", "prod:!web": "db-a db-b", "web,&db": "web09",
			"db-b,web1*": "db-b web10", "!prod": "lone", `~(db|edge)[-.]`: "edge.example db-a db-b",
		} {
			if got, err := v.Select(pattern); strings.Join(got, " ") != want {
				t.Errorf("%s: %s is %q (%v), want %s", name, pattern, got, err, want)
			}
		}
		for member, want := range map[string]host.Route{
			"lone":         {Address: "2001:db8::1", User: "anyone", Options: []string{}},
			"db-a":         {Address: "192.0.2.7", User: "prod", Port: "2022", Options: []string{}},
			"web09":        {User: "www", Port: "2022", Options: jump},
			"edge.example": {User: "deploy", Port: "2200", Options: jump},
		} {
			if got, err := v.Route(member); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: %s has %+v (%v), want %+v", name, member, got, err, want)
			}
		}
	}
}

func TestVariablesBesideTheInventory(t *testing.T) {
	v, err := read(t, "hosts", asINI, "group_vars/all/ssh.yml", "ansible_user: filed\nansible_become_pass: hunter2", "group_vars/all/vault.yml", "$ANSIBLE_VAULT;1.1;AES256\n00",
		"group_vars/db", "ansible_port: 23", "host_vars/db-a.yaml", "ansible_host: other\nansible_ssh_private_key_file: /keys/a")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"db-a": `{"address":"other","user":"filed","port":"23","key_file":"/keys/a"}`, "lone": `{"address":"2001:db8::1","user":"filed"}`,
	} {
		route, err := v.Route(name)
		if got, _ := json.Marshal(route); string(got) != want {
			t.Errorf("%s has %s (%v), want %s", name, got, err, want)
		}
	}
	if len(v.Warnings) != 1 || !strings.Contains(v.Warnings[0], "vault.yml is encrypted") {
		t.Errorf("the warnings are %q", v.Warnings)
	}
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 {hosts: {a: }}\n"
	for _, level := range "123456789" {
		bomb += strings.NewReplacer("N", string(level), "P", string(level-1)).Replace("aN: &aN {<<: [*aP, *aP, *aP, *aP, *aP, *aP, *aP, *aP]}\n")
	}
	for _, c := range [][3]string{
		{"[web\na", "all", "line 1: this is neither"},
		{"a\nb ansible_password='hunter2", "all", "line 2: a quote is not closed"},
		{"[web:hosts]\na", "all", "a section is"},
		{"[a:children]\nb\n[b:children]\na", "all", "its own child"},
		{"a[9:1]", "all", "not a range"},
		{"a[0:99999]b[0:99999]", "all", "more than 200000"},
		{bomb, "all", "more than 200000"},
		{"#!/bin/sh\n", "all", "runs no inventory script"},
		{"plugin: aws_ec2\n", "all", "runs no inventory script"},
		{"web:\n  hosts:\n    - a\n", "all", "line 3: hosts must be a mapping"},
		{"web:\n  host:\n    a:\n", "all", "only hosts, children and vars"},
		{"[web]\na", "all:!wbe", `no host or group is named "wbe"`},
		{"[web]\na", "web:!a", "no host is in"},
		{"a ansible_host='{{ ip }}'", "a", "is a template"},
		{"a ansible_connection=local", "a", "only ssh"},
		{"a ansible_host=-oProxyCommand=x", "a", "not a host name"},
		{"a ansible_user=-l", "a", "not a user"},
		{"a ansible_port=ssh", "a", "not a port"},
		{"a ansible_ssh_extra_args='-o A=b other-host'", "a", `cannot pass "other-host"`},
	} {
		v, err := read(t, "hosts", c[0])
		var names []string
		if err == nil {
			names, err = v.Select(c[1])
		}
		if err == nil {
			_, err = v.Route(names[0])
		}
		if err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.50q: got %v, want %q", c[0], err, c[2])
		}
	}
}
