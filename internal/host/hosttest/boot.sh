#!/usr/bin/env bash
# Runs one boot of a test host, in the namespaces of its keeper.
# Usage: boot.sh IMAGE DIR NAME
set -euo pipefail
image=$1 dir=$2 name=$3

# Each boot gets a control group that no earlier one has divided up.
while read -r cgroup; do
	mkdir "$cgroup/$$"
	echo $$ >"$cgroup/$$/cgroup.procs"
done <"$dir/cgroups"

# As a boot loader would, take the subvolume that is the default by now.
disk=()
if mountpoint -q "$dir/top"; then
	device=$(findmnt -nvo SOURCE "$dir/top")
	umount --lazy "$dir/root"
	mount "$device" "$dir/root"
	disk=("--bind=$device")
fi

# A current systemd runs only on the unified hierarchy, whatever this machine has.
if [[ -e $dir/root/usr/bin/dnf5 ]]; then export SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1; fi

# The image's own nspawn, as installing one here would upgrade this systemd.
libraries=$(echo "$image"/usr/lib/*-linux-gnu)
exec "$libraries"/ld-linux*.so.? --library-path "$libraries/systemd:$libraries" "$image/usr/bin/systemd-nspawn" \
	--quiet --boot --directory="$dir/root" --machine="$name" --register=no --keep-unit --settings=no \
	--link-journal=no --resolv-conf=off --timezone=off --console=passive \
	--network-namespace-path="/proc/$$/ns/net" "${disk[@]}"
