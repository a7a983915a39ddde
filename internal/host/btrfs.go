package host

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// btrfs snapshots the root subvolume, into salve-snapshots/ at the top of its
// filesystem. A restore gives a copy of the snapshot the root's name, and the
// place as the default subvolume if the root had it, and reboots. So it works
// whether the host finds its root by name or by default.
type btrfs struct{ *Host }

// btrfsPrelude mounts the top of the filesystem, where only this script sees
// it. $root is the name of the subvolume that the host boots from.
const btrfsPrelude = `set -e
name=$1
device=$(findmnt -nvo SOURCE /) root=$(findmnt -no FSROOT /) top=/run/salve/btrfs
mkdir -p "$top"; mount -t btrfs -o subvolid=5 "$device" "$top"
store=$top/salve-snapshots
mkdir -p -m 700 "$store"
`

// btrfsCheck prints why the host could not be restored, if so.
const btrfsCheck = `
[ "$(stat -f -c %T /)" = btrfs ] || { echo "its root is not on btrfs"; exit; }
command -v btrfs >/dev/null || { echo "it has no btrfs program"; exit; }
[ "$(findmnt -no FSROOT /)" != / ] || { echo "its root is the top of the filesystem, not a subvolume"; exit; }
if grep -qs 'subvolid=' /proc/cmdline || findmnt --fstab -no OPTIONS / | grep -q 'subvolid='; then
	echo "it finds its root by subvolid, which a restore changes"; exit
fi
for dir in /etc /usr /var/lib/dpkg /var/lib/rpm; do
	[ ! -d "$dir" ] || [ "$(stat -L -c %d "$dir")" = "$(stat -c %d /)" ] || { echo "$dir is not in the root subvolume"; exit; }
done`

// A /boot of its own is saved too: its kernels must match the root's modules.
const btrfsSave = btrfsPrelude + `
[ ! -e "$store/$name" ] || btrfs subvolume delete "$store/$name"
rm -rf "$store/$name.boot"
if [ -d /boot ] && [ "$(stat -c %d /boot)" != "$(stat -c %d /)" ]; then cp -a /boot "$store/$name.boot"; fi
btrfs subvolume snapshot -r / "$store/$name"`

// A snapshot holds an empty folder for each subvolume inside the root. These
// hold data, so they move over as they are.
const btrfsRestore = btrfsPrelude + `
[ -d "$store/$name" ] || { echo "there is no snapshot $name" >&2; exit 1; }
case $root in /salve-snapshots/*) exit 0 ;; esac
old=$(btrfs inspect-internal rootid /) new=$store/$name.new
[ ! -e "$new" ] || btrfs subvolume delete "$new"
btrfs subvolume snapshot "$store/$name" "$new"
if [ -d "$store/$name.boot" ]; then
	find /boot -mindepth 1 -depth | while IFS= read -r file; do
		[ -e "$store/$name.boot${file#/boot}" ] || [ -L "$store/$name.boot${file#/boot}" ] || rm -d -- "$file"
	done
	cp -dR --preserve=timestamps "$store/$name.boot/." /boot
fi
btrfs subvolume list -o "$top$root" | cut -d ' ' -f 9- | while IFS= read -r inner; do
	inner=/$inner; inner=${inner#"$root"}
	[ ! -d "$new$inner" ] || rmdir "$new$inner"
	mkdir -p "$new${inner%/*}"; mv -T "$top$root$inner" "$new$inner"
done
mv -T "$top$root" "$store/replaced-$old"
mv -T "$new" "$top$root"
if [ "$(btrfs subvolume get-default / | cut -d ' ' -f 2)" = "$old" ]; then btrfs subvolume set-default "$top$root"; fi
sync -f "$top"`

// btrfsVerify fails if the host booted from the root that was replaced, which
// it otherwise deletes.
const btrfsVerify = btrfsPrelude + `
case $root in /salve-snapshots/*) echo "it booted from the old root again" >&2; exit 1 ;; esac
for old in "$store"/replaced-*; do [ ! -d "$old" ] || btrfs subvolume delete "$old" || true; done`

const btrfsDrop = btrfsPrelude + `
[ ! -e "$store/$name" ] || btrfs subvolume delete "$store/$name"
rm -rf "$store/$name.boot"`

func newBtrfs(ctx context.Context, h *Host) (Snapshots, error) {
	if !h.settings.Reboot || h.settings.Local {
		return nil, Hinted(errors.New("restoring a btrfs snapshot takes a reboot"), "allow it with --reboot")
	}
	why, err := h.Output(ctx, Script(btrfsCheck))
	if why = strings.TrimSpace(why); why != "" {
		return nil, Hinted(fmt.Errorf("%s cannot be restored from a btrfs snapshot: %s", h.name, why), "leave out --snapshot, or give --save-command and --restore-command")
	}
	if err != nil {
		return nil, err
	}
	return btrfs{h}, nil
}

func (b btrfs) Save(ctx context.Context, name string) error {
	return b.do(ctx, "save", btrfsSave, name)
}

func (b btrfs) Drop(ctx context.Context, name string) error {
	return b.do(ctx, "delete", btrfsDrop, name)
}

func (b btrfs) Restore(ctx context.Context, name string) error {
	boot, err := b.BootID(ctx)
	if err != nil {
		return err
	}
	if err := b.do(ctx, "restore", btrfsRestore, name); err != nil {
		return err
	}
	if err := b.Reboot(ctx, boot); err != nil {
		return err
	}
	if err := b.relock(ctx); err != nil {
		return err
	}
	return b.do(ctx, "restore", btrfsVerify, name)
}

func (b btrfs) do(ctx context.Context, verb, script, name string) error {
	if err := checkPlain("snapshot", name); err != nil {
		return err
	}
	command := Script(script, name)
	command.Args = append([]string{"unshare", "--mount"}, command.Args...)
	if err := b.change(ctx, command); err != nil {
		return fmt.Errorf("cannot %s snapshot %s of %s: %w", verb, name, b.name, err)
	}
	return nil
}
