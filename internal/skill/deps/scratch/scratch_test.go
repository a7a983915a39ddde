//go:build unix

package scratch

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func shell(t *testing.T, dir, line string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", line)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestNoWriteInTheCopyReachesTheOriginal(t *testing.T) {
	top := t.TempDir()
	shell(t, top, `mkdir -p app/node_modules/x app/real; echo old | tee outside app/real/file app/node_modules/x/index.js
		cd app; ln -s "$PWD/real/file" absolute; ln -s "$PWD/real" folder; ln -s ../outside leaving; ln -s nothing dangling; mkfifo pipe`)
	c, err := New(t.Context(), filepath.Join(top, "app"))
	if err != nil {
		t.Fatal(err)
	}
	c.Track("absolute", "leaving")
	before, _ := c.State()
	shell(t, c.Dir, "test ! -e node_modules; for name in absolute folder/file leaving; do echo new >$name; done")
	if got := shell(t, top, "cat outside app/real/file"); got != "old\nold" {
		t.Errorf("the originals hold %q", got)
	}
	after, _ := c.State()
	changes := before.Changes(after)
	if len(changes) != 2 || changes[1].Path != "real/file" {
		t.Fatalf("changes: %q", changes)
	}
	tree := hold(t, c.Origin, t.TempDir())
	if err := tree.Publish(changes); err == nil || !strings.Contains(err.Error(), "link out of the project") {
		t.Errorf("publishing through a link: %v", err)
	}
	if err := tree.Publish(changes[1:]); err != nil || shell(t, top, "test -L app/absolute; cat app/absolute outside") != "new\nold" {
		t.Errorf("publishing behind a link: %v", err)
	}
	if c.Close(); shell(t, top, "test -e "+c.Dir+" || echo gone") != "gone" {
		t.Error("the copy is left behind")
	}
}

func TestASubprojectComesWithItsRepository(t *testing.T) {
	top := t.TempDir()
	shell(t, top, `mkdir app lib; echo 1 | tee app/file lib/file lib/ignored; echo ignored >.gitignore
		git init -q; git add .; git -c user.name=Test -c user.email=test@example.test commit -qm Start; git tag v1; echo 2 >lib/file`)
	c, err := New(t.Context(), filepath.Join(top, "app"))
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if got := shell(t, c.Dir, "cat ../lib/*; git describe --tags; git tag v2; git -C "+top+" tag"); got != "2\nv1\nv1" {
		t.Errorf("got %q", got)
	}
}

func hold(t *testing.T, dir, state string) *Tree {
	t.Helper()
	tree, _, err := Hold(dir, state)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tree.Close() })
	return tree
}

var threeChanges = []Change{{"a", []byte("a1"), []byte("a2")}, {"b", []byte("b1"), []byte("b2")}, {"c", nil, []byte("c2")}}

const listing = "ls; cat *"

func TestPublishIsAllOrNothing(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, "printf a1 >a; chmod 750 a; printf mine >b")
	tree := hold(t, dir, t.TempDir())
	if err := tree.Publish(threeChanges); !errors.Is(err, ErrEdited) || shell(t, dir, listing) != "a\nb\na1mine" {
		t.Errorf("%v, leaving %q", err, shell(t, dir, listing))
	}
	shell(t, dir, "printf b1 >b")
	if err := errors.Join(tree.Publish(threeChanges), tree.Publish(threeChanges)); err != nil || shell(t, dir, "test -x a; "+listing) != "a\nb\nc\na2b2c2" {
		t.Errorf("%v, leaving %q", err, shell(t, dir, listing))
	}
	if err := tree.Publish(Reverse(threeChanges)); err != nil || shell(t, dir, listing) != "a\nb\na1b1" {
		t.Errorf("%v, leaving %q", err, shell(t, dir, listing))
	}
}

func TestACrashBetweenTwoRenamesIsUndone(t *testing.T) {
	for renamed, want := range []string{"a\nb\na1b1", "a\nb\na1b1", "a\nb\na1b1", "a\nb\nc\na2b2c2"} {
		dir, state := t.TempDir(), t.TempDir()
		shell(t, dir, "printf a1 >a; printf b1 >b")
		tree := hold(t, dir, state)
		err := tree.record(threeChanges)
		for i, c := range threeChanges {
			if err = errors.Join(err, tree.draft(c)); i < renamed {
				err = errors.Join(err, os.Rename(filepath.Join(dir, c.Path+draftSuffix), filepath.Join(dir, c.Path)))
			}
		}
		if err := errors.Join(err, tree.Close()); err != nil {
			t.Fatal(err)
		}
		next, restored, err := Hold(dir, state)
		if got := shell(t, dir, listing); err != nil || got != want || slices.Contains(restored, "a") != (renamed == 1 || renamed == 2) {
			t.Fatalf("after %d renames: restored %q, leaving %q: %v", renamed, restored, got, err)
		}
		next.Close()
	}
}
