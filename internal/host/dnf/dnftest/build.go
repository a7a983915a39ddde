//go:build integration && linux

package dnftest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"salve/internal/host/hosttest"
)

// A Build is one version of a package. Each ships a check that [Health] runs.
type Build struct {
	Name, Version string
	// Tags are further lines of the spec's preamble, and Scripts of its end.
	Tags, Scripts string
	// Files are by path. Those under /etc are configuration.
	Files map[string]string
	// Check is the check's shell text.
	Check string
	// Service adds a daemon and its unit, both named as the package is.
	Service  bool
	Unsigned bool
}

func (b Build) spec() string {
	files := map[string]string{
		checks + "/" + b.Name:                     "#!/bin/sh\n" + cmp.Or(b.Check, "true"),
		"/usr/share/" + b.Name + "/v" + b.Version: b.Version,
	}
	var install, listed strings.Builder
	if strings.Contains(b.Tags, "installonlypkg") {
		delete(files, checks+"/"+b.Name)
	}
	if b.Service {
		files[checks+"/"+b.Name] += "\nsystemctl --quiet is-active " + b.Name
		files["/usr/lib/systemd/system/"+b.Name+".service"] = "[Service]\nExecStart=/usr/sbin/" + b.Name + " infinity\n[Install]\nWantedBy=multi-user.target"
		fmt.Fprintf(&install, "install -D /bin/sleep %%{buildroot}/usr/sbin/%s\necho %s >>%%{buildroot}/usr/sbin/%[1]s\n", b.Name, b.Version)
		fmt.Fprintf(&listed, "/usr/sbin/%s\n", b.Name)
	}
	maps.Copy(files, b.Files)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&install, "mkdir -p %%{buildroot}%s\ncat >%%{buildroot}%s <<'END'\n%s\nEND\n", filepath.Dir(path), path, files[path])
		switch {
		case strings.HasPrefix(path, "/etc/"):
			listed.WriteString("%config ")
		case strings.HasPrefix(path, checks):
			listed.WriteString("%attr(755,root,root) ")
		}
		listed.WriteString(path + "\n")
	}
	return fmt.Sprintf("Name: %s\nVersion: %s\nRelease: 1\nSummary: A fixture\nLicense: MIT\nBuildArch: noarch\nAutoReqProv: no\n%s\n"+
		"%%description\nA fixture.\n%%install\n%s%%files\n%%dir /usr/share/%[1]s\n%[5]s%s\n", b.Name, b.Version, b.Tags, &install, &listed, b.Scripts)
}

func (b Build) file() string { return b.Name + "-" + b.Version + "-1.noarch.rpm" }

// cacheName differs for any two builds that do.
func (b Build) cacheName() string {
	name := fmt.Sprintf("%s-%.8x", b.Name, sha256.Sum256([]byte(b.spec())))
	if b.Unsigned {
		name += ".unsigned"
	}
	return name
}

const buildScript = `
export GNUPGHOME=/root/keys
mkdir -m 700 $GNUPGHOME
if [ -f secret.asc ]; then gpg -q --batch --import secret.asc; else
	gpg -q --batch --passphrase '' --quick-gen-key fixtures rsa2048 sign never
	gpg -a --export >key.asc; gpg -a --export-secret-keys >secret.asc
fi
mkdir /root/made
for name; do
	rpmbuild -bb --quiet --nodeps -D '_rpmdir /root/made' -D "_build_name_fmt $name.rpm" -D '__os_install_post %{nil}' \
		-D '__check_files %{nil}' -D '_binaries_in_noarch_packages_terminate_build 0' -D '_build_id_links none' "$name.spec"
	rm "$name.spec"
done
find /root/made -name '*.rpm' ! -name '*.unsigned.rpm' -exec rpmsign -D '_gpg_name fixtures' -D '_openpgp_sign_id fixtures' -D '__gpg /usr/bin/gpg' --addsign {} + >/dev/null
mv /root/made/*.rpm .`

// build returns a folder with the key and a file for each build. It is kept
// beside the image, for all tests to share.
func build(t testing.TB, image hosttest.Image, builds []Build) string {
	t.Helper()
	dir := filepath.Join(string(image), "rpms")
	check(t, os.MkdirAll(dir, 0o755))
	lock := flock.New(filepath.Join(dir, "lock"))
	check(t, lock.Lock())
	defer lock.Close()
	var missing []string
	for _, b := range builds {
		name := b.cacheName()
		if _, err := os.Stat(filepath.Join(dir, name+".rpm")); err != nil && !slices.Contains(missing, name) {
			check(t, os.WriteFile(filepath.Join(dir, name+".spec"), []byte(b.spec()), 0o644))
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		image.Run(t, dir, buildScript, missing...)
	}
	return dir
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
