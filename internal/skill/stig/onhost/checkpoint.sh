# The files in this folder are joined into one bash program, which is stored
# with each checkpoint and run as `bash PROGRAM FUNCTION ARGUMENT...`, after the
# functions of host's revert.sh. So the lock-out timer needs no salve.
#
# A checkpoint is a folder:
#   fixes/N.sh   the fixes, with N.mode and, once run, N.log and N.trace
#   trees        the folders whose files are saved, one a line
#   sysctls      the kernel settings that the fixes name
#   restartable  the services that may be restarted
#   copy/        the saved files; once sealed, kept/ has only those that changed
#   changed      for each such file: its old fingerprint, its new one, its path
#   files.left   those of them that are not traced to the fixes
#   attributes   the old mode and owner of files outside the trees
#   live.*       kernel settings, mounts and units: before, after, and changed
set -u -o pipefail
shopt -s nullglob extglob
export LC_ALL=C PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
program=$0 home=/var/lib/salve/harden

fail() {
	echo "$*" >&2
	exit 1
}

# enter opens a checkpoint, and waits until nothing else is at work on any.
enter() {
	dir=$1
	mapfile -t trees <"$dir/trees" && exec 8<"$home" && flock 8 || fail "the checkpoint $dir is gone"
}

existing_trees() {
	local tree
	for tree in "${trees[@]}"; do [[ ! -d $tree ]] || printf '%s\0' "$tree"; done
}

in_trees() {
	local tree
	for tree in "${trees[@]}"; do [[ $1/ != "$tree"/* ]] || return 0; done
	return 1
}

# listing has a record for each file, which any write to the file changes.
listing() {
	existing_trees | xargs -0 -I {} find {} -ignore_readdir_race -name 'salve-lockout*' -o -name $'*\n*' -prune -o \
		-type d -printf '%m %U %G\t%p\0' -o -printf '%i %s %C@\t%p\0' | sort -z
}

fingerprint() {
	[[ -e $1 || -L $1 ]] || { echo absent && return; }
	local content=
	if [[ -L $1 ]]; then content=$(readlink -- "$1"); elif [[ -f $1 ]]; then content=$(sha256sum <"$1"); fi
	find "$1" -maxdepth 0 -printf '%y %m %U %G '
	echo "$content"
}

packages() {
	{ rpm -qa; dpkg-query -W -f '${db:Status-Abbrev} ${binary:Package} ${Version}\n'; } 2>/dev/null | sort
}

# live prints, as "KIND NAME VALUE", the running state that the fixes name.
live() {
	local key value name options named=
	if grep -qE '\bu?mount\b' "$dir"/fixes/*.sh; then
		named=$(grep -ohE '/[A-Za-z0-9_./-]+' "$dir"/fixes/*.sh; findmnt --fstab -rno TARGET)
	fi
	while read -r key; do
		value=$(cat "/proc/sys/${key//.//}" 2>/dev/null) && echo "sysctl $key $value"
	done <"$dir/sysctls"
	findmnt -rno TARGET,VFS-OPTIONS | while read -r name options; do
		! grep -qFx -- "$name" <<<"$named" || echo "mount $name $options"
	done
	systemctl list-units --state=active --type=service,socket,timer,path --plain --no-legend --full | cut -d ' ' -f 1 |
		grep -Fw -f <(grep -hE 'systemctl|SYSTEMCTL' "$dir"/fixes/*.sh | grep -oE '[A-Za-z0-9@_.-]{3,}' | grep -vxE 'service|socket|timer|path') |
		sed 's/.*/unit & active/'
	return 0
}

save() {
	enter "$1"
	local need free
	need=$(existing_trees | xargs -0 du -skc 2>/dev/null | tail -n 1 | cut -f 1)
	free=$(df -Pk "$dir" | tail -n 1 | tr -s ' ' | cut -d ' ' -f 4)
	((free > need + 10240)) || fail "No space left on device: $home has $((free / 1024)) MiB, and needs $((need / 1024 + 11))"
	mkdir -p "$dir/copy" && : >"$dir/attributes" &&
		listing >"$dir/listing" &&
		existing_trees | xargs -0 cp -a --reflink=auto --parents -t "$dir/copy" &&
		live >"$dir/live.before" &&
		{ ! grep -qsx irreversible /dev/null "$dir"/fixes/*.mode || packages >"$dir/packages" || true; } &&
		sync -f "$dir"
}

# seal works out what has changed since save, so that undo touches nothing else.
seal() {
	[[ ! -e $dir/changed ]] || return 0
	local path old new
	mkdir -p "$dir/kept" && listing >"$dir/listing.after" || return
	sort -z "$dir/listing" "$dir/listing.after" | uniq -zu | sed -z 's/^[^\t]*\t//' | sort -zu |
		while IFS= read -rd '' path; do
			old=$(fingerprint "$dir/copy$path") new=$(fingerprint "$path")
			[[ $old != "$new" ]] || continue
			if [[ $old != absent && $old != d* ]]; then
				mkdir -p "$dir/kept${path%/*}" && ln -fP "$dir/copy$path" "$dir/kept$path" || exit
			fi
			printf '%s\0' "$old" "$new" "$path" || exit
		done >"$dir/changed.draft" || return
	[[ ! -e $dir/tracing ]] || sort_out <"$dir/changed.draft" >"$dir/files.left" || return
	live >"$dir/live.after" &&
		sort "$dir/live.before" "$dir/live.after" | uniq -u | cut -d ' ' -f 1,2 | sort -u >"$dir/live.changed" || return
	[[ ! -e $dir/packages ]] || sort "$dir/packages" <(packages) | uniq -u >"$dir/packages.changed"
	sync -f "$dir" && mv "$dir/changed.draft" "$dir/changed" && rm -rf "$dir/copy" "$dir"/listing* "$dir"/fixes/*.trace
}

# each_changed calls a function with each record of the files that the fixes changed.
each_changed() {
	local old new path
	local -A left=()
	[[ ! -e $dir/files.left ]] || while IFS= read -r path; do left[$path]=1; done <"$dir/files.left"
	while IFS= read -rd '' old && IFS= read -rd '' new && IFS= read -rd '' path; do
		[[ -n ${left[$path]:-} ]] || "$1" "$old" "$new" "$path"
	done <"$dir/changed"
}
