# apply runs the fixes of a checkpoint under the lock-out timer, and restarts
# the services that they concern and those given. It prints records of three
# fields, each ended by a zero byte.
apply() {
	enter "$1"
	local fix name
	arm "$2" "$dir" && systemctl restart salve-lockout.service || fail "cannot start the lock-out timer"
	echo 'unset BASH_ENV; BASH_XTRACEFD=7; set -x' >"$dir/tracing" && : >"$dir/began" || fail "cannot write to $dir"
	for fix in "$dir"/fixes/*.sh; do
		name=${fix%.sh}
		if [[ $(<"$name.mode") == confined ]]; then
			unshare --mount bash "$program" confine "$dir" $$ "$fix"
		else
			run_fix "$fix"
		fi >"$name.log" 2>&1 </dev/null 7>"$name.trace" 8<&-
		printf '%s\0' exit "${name##*/}" $?
		printf '%s\0' log "${name##*/}" "$(tail -c 4000 "$name.log" | tr -d '\0')"
	done
	seal || fail "cannot record what the fixes changed"
	[[ ! -s $dir/packages.changed ]] || printf '%s\0' packages '' ''
	printf '%s\n' "${@:3}" >"$dir/also"
	restart_concerned
}

run_fix() {
	BASH_ENV=$dir/tracing DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 timeout -k 10 1800 bash "$1"
}

# confine runs a fix in a mount namespace where all that the checkpoint does
# not cover is read-only. chmod, chown and chgrp reach outside, by `journal`.
confine() {
	local dir=$1 outside=$2 fix=$3 trees mounts target tool
	mapfile -t trees <"$dir/trees"
	trees+=(/tmp /var/tmp /run /dev /proc /sys)
	mapfile -t mounts < <(findmnt -lno TARGET)
	mkdir -p "$dir/bin" && mount -t tmpfs tmpfs "$dir/bin" || fail "cannot confine the fix"
	for tool in chmod chown chgrp; do
		printf '#!/bin/bash\nexec nsenter --target %q --mount bash %q journal %q "$PWD" %q "$@"\n' \
			"$outside" "$program" "$dir" "$tool" >"$dir/bin/$tool"
	done
	chmod +x "$dir"/bin/*
	for target in "${trees[@]}"; do
		[[ ! -d $target || $target == /run/* ]] || mountpoint -q "$target" || mount --rbind "$target" "$target" || fail "cannot confine the fix"
	done
	for target in "${mounts[@]}"; do
		in_trees "$target" || mount -o remount,bind,ro "$target" 2>/dev/null || [[ $target != / ]] || fail "cannot confine the fix"
	done
	PATH=$dir/bin:$PATH run_fix "$fix"
}

# journal notes the mode and owner of the files that a command names, and runs it.
journal() {
	local dir=$1 trees word path depth=(-maxdepth 0)
	mapfile -t trees <"$dir/trees"
	cd "$2" || exit
	shift 2
	for word in "${@:2}"; do [[ $word =~ ^(-[a-zA-Z]*R[a-zA-Z]*|--recursive)$ ]] && depth=(); done
	for word in "${@:2}"; do
		[[ -e $word || -L $word ]] || continue
		for path in "$(realpath -m -- "$word")" "$(realpath -m -- "$(dirname -- "$word")")/${word##*/}"; do
			[[ ! -e $path && ! -L $path ]] || in_trees "$path" ||
				find "$path" "${depth[@]}" -printf '%y %m %U %G\0%p\0' >>"$dir/attributes" || exit
		done
	done
	exec "$@"
}

note_owner() {
	local name=${3#/etc/}
	name=${name#default/} name=${name#sysconfig/} name=${name#systemd/system/} name=${name/#systemd\//systemd-}
	name=${name%%[/.]*}
	[[ -z $name ]] || owners+=("$name.service" "${name}d.service")
	[[ $3 != /etc/crypto-policies/* ]] || owners+=(sshd.service)
	[[ $3 != */systemd/* && $3 != /etc/fstab ]] || reload=yes
}

# restart_concerned puts changed files in force, so that the health checks see
# their effect: /etc/NAME belongs to NAME.service or NAMEd.service.
restart_concerned() {
	local owners=() reload='' active unit said
	[[ ! -e $dir/also ]] || mapfile -t owners <"$dir/also"
	each_changed note_owner
	[[ -z $reload ]] || systemctl daemon-reload
	# An undo also brings back what the change left dead.
	if [[ ! -e $dir/concerned ]]; then
		active=$(systemctl list-units --state=active --type=service --plain --no-legend --full | cut -d ' ' -f 1)
		printf '%s\n' "${owners[@]:-}" | sort -u | grep -Fx -e "$active" >"$dir/concerned"
	fi
	for unit in $(<"$dir/concerned"); do
		if ! grep -qFx -- "$unit" "$dir/restartable"; then
			printf '%s\0' spared "$unit" ''
		elif [[ $unit =~ ^sshd?\.service$ ]] && ! said=$(sshd -t 2>&1); then
			printf '%s\0' failed "$unit" "$said"
		elif grep -qFx "unit $unit" "$dir/live.changed"; then
			continue
		elif ! said=$(systemctl reset-failed -- "$unit" 2>/dev/null; systemctl restart -- "$unit" 2>&1); then
			printf '%s\0' failed "$unit" "$(journalctl --quiet --output=cat --lines=2 "_SYSTEMD_UNIT=$unit" | grep . || echo "$said")"
		fi
	done
}
