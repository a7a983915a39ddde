# The lock-out timer is a service that undoes the armed checkpoints after a
# delay, unless salve has logged in anew and disarmed it. It also starts at
# boot, and then reboots after the undo if told to.
lockout_unit=/etc/systemd/system/salve-lockout.service
lockout_link=/etc/systemd/system/sysinit.target.wants/salve-lockout.service

# arm takes the delay in seconds, and checkpoints, the newest first.
arm() {
	printf '%s\n' "$@" >"$home/armed" && cp "$program" "$home/lockout.new" && mv "$home/lockout.new" "$home/lockout" &&
		cat >"$lockout_unit" <<-UNIT &&
			[Unit]
			Description=Undo salve's last change unless it can still log in
			DefaultDependencies=no
			IgnoreOnIsolate=yes
			RequiresMountsFor=$home
			Conflicts=shutdown.target
			Before=shutdown.target
			[Service]
			ExecStart=/bin/bash $home/lockout count_down
		UNIT
		mkdir -p "${lockout_link%/*}" && ln -sf "$lockout_unit" "$lockout_link" && sync -f "$home" /etc
}

arm_for_boot() {
	exec 8<"$home" && flock 8 && arm "$@" && : >"$home/reboot"
}

count_down() {
	local armed checkpoint reboot=
	# The delay begins when the fixes have ended.
	flock "$home" true
	mapfile -t armed <"$home/armed" && sleep "${armed[0]}" || exit 0
	exec 8<"$home" && flock 8
	[[ -e $home/armed ]] || exit 0
	for checkpoint in "${armed[@]:1}"; do
		dir=$checkpoint
		[[ -e $dir/began && ! -e $dir/undone ]] || continue
		echo "salve did not log in again: undoing $dir"
		mapfile -t trees <"$dir/trees"
		: >"$dir/fired"
		seal && claim_all && undo
		[[ ! -e $home/reboot ]] || reboot=yes
	done
	remove_timer
	[[ -z $reboot ]] || systemctl --no-block reboot
}

# claim_all has an undo take every changed file, as any may be what keeps salve out.
claim_all() { : >"$dir/files.left"; }

remove_timer() { rm -f "$home/armed" "$home/reboot" "$home/lockout" "$lockout_unit" "$lockout_link"; }

stop_timer() {
	remove_timer
	systemctl stop salve-lockout.service 2>/dev/null || true
}

# disarm prints "fired" if the timer was first, for the given checkpoint.
disarm() {
	enter "$1"
	stop_timer
	[[ ! -e $dir/fired ]] || echo fired
}
