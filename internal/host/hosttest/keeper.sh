#!/usr/bin/env bash
# Holds one test host's mounts and network, in namespaces of its own, until its
# input ends. Then it ends the host and removes every trace.
# Usage: unshare --mount --net keeper.sh IMAGE DIR overlay|btrfs
set -euo pipefail
image=$1 dir=$2 kind=$3
cgroups=()

clean_up() {
	set +e
	for cgroup in "${cgroups[@]}"; do
		for _ in $(seq 600); do
			find "$cgroup" -name cgroup.procs -exec cat {} + | grep -vx 0 | xargs -r kill -KILL
			find "$cgroup" -depth -type d -delete && break
			sleep 0.1
		done
	done 2>/dev/null
	umount --lazy "$dir"
	rmdir "$dir"
}
trap clean_up EXIT
trap '' PIPE

mount -t tmpfs -o mode=755 tmpfs "$dir"
mount -t tmpfs -o mode=755 tmpfs /run
ip link set lo up
mkdir "$dir"/{root,upper,work,top}
mount -t overlay -o "lowerdir=$image,upperdir=$dir/upper,workdir=$dir/work" overlay "$dir/root"

if [[ $kind == btrfs ]]; then
	truncate -s 2G "$dir/disk"
	mount -t proc -o ro proc "$dir/root/proc"
	mount --bind "$dir" "$dir/root/mnt"
	chroot "$dir/root" mkfs.btrfs --quiet --metadata single /mnt/disk >/dev/null
	mount -o loop "$dir/disk" "$dir/top"
	mount --bind "$dir/top" "$dir/root/mnt/top"
	chroot "$dir/root" sh -c 'btrfs -q subvolume create /mnt/top/@ && btrfs subvolume set-default /mnt/top/@'
	cp -a "$image/." "$dir/top/@"
	umount --recursive "$dir/root"
	mount "$(findmnt -nvo SOURCE "$dir/top")" "$dir/root"
fi

for hierarchy in /sys/fs/cgroup{,/unified,/systemd}; do
	if [[ -e $hierarchy/cgroup.procs ]]; then
		mkdir "$hierarchy/${dir##*/}"
		cgroups+=("$hierarchy/${dir##*/}")
	fi
done
printf '%s\n' "${cgroups[@]}" >"$dir/cgroups"

echo ready
cat >/dev/null
