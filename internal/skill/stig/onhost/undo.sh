# restore undoes a checkpoint's change, unless that would do harm. With "careful" it
# also refuses if one of its files has been edited since.
restore() {
	enter "$1"
	if [[ -e $dir/began && ! -e $dir/undone ]]; then
		seal || fail "cannot work out what the fixes changed"
		[[ ! -s $dir/packages.changed ]] ||
			fail "nothing was undone, since the fix changed packages:" $(head -n 10 "$dir/packages.changed")
		local edited=()
		[[ ${2:-} != careful ]] || each_changed note_edited
		((${#edited[@]} == 0)) ||
			fail "nothing was undone, since ${edited[*]} changed again after the fix; what the fix replaced is in $dir/kept"
		! is_armed || claim_all
		undo
	fi
	! is_armed || stop_timer
	check_undone
}

# is_armed says that no login has succeeded since the change.
is_armed() { [[ $(sed -n 2p "$home/armed" 2>/dev/null) == "$dir" ]]; }

note_edited() {
	local now
	now=$(fingerprint "$3")
	[[ $now == "$1" || $now == "$2" ]] || edited+=("$3")
}

undo() {
	local created=()
	each_changed put_back
	local i
	for ((i = ${#created[@]} - 1; i >= 0; i--)); do rm -fd -- "${created[i]}"; done
	each_attribute set_attributes
	! grep -q '^unit ' "$dir/live.changed" || systemctl daemon-reload
	each_live set_live
	restart_concerned >/dev/null
	sync -f /etc
	[[ -n $(differences) ]] || : >"$dir/undone"
}

put_back() {
	local old=$1 path=$3
	[[ $(fingerprint "$path") != "$old" ]] || return 0
	# Somebody may have written to it in the same moment as a fix.
	if present "$path" && [[ ! -d $path || -L $path || ($old != d* && $old != absent) ]]; then
		displace "$path" "$path" || [[ -e $dir/fired ]] || return
	fi
	case $old in
	absent) created+=("$path") ;;
	d*)
		[[ -d $path && ! -L $path ]] || { rm -f -- "$path" && mkdir -- "$path"; }
		set_attributes "$old" "$path"
		;;
	*)
		[[ ! -d $path || -L $path ]] || rm -rf --one-file-system -- "$path"
		replace_file "$path" "$dir/kept$path"
		;;
	esac
}

# each_attribute calls a function with the first record of each file that still exists.
each_attribute() {
	local old path
	local -A seen=()
	while IFS= read -rd '' old && IFS= read -rd '' path; do
		[[ -n ${seen[$path]:-} || $(find "$path" -maxdepth 0 -printf %y 2>/dev/null) != "${old%% *}" ]] || "$1" "$old" "$path"
		seen[$path]=1
	done <"$dir/attributes"
}

set_attributes() {
	local type mode user group
	read -r type mode user group _ <<<"$1"
	# chown clears capabilities and setuid even when it changes nothing.
	[[ $(stat -c %u:%g -- "$2") == "$user:$group" ]] || chown -h "$user:$group" -- "$2"
	[[ $type == l ]] || chmod "00$mode" -- "$2"
}

# each_live calls a function with the kind, name and old value of all that changed.
each_live() {
	local kind name
	while read -r kind name; do
		"$1" "$kind" "$name" "$(value_in "$kind" "$name" <"$dir/live.before")" </dev/null
	done <"$dir/live.changed"
}

value_in() {
	local kind name value found=
	while read -r kind name value; do [[ "$kind $name" != "$1 $2" ]] || found=$value; done
	echo "$found"
}

set_live() {
	case $1:$3 in
	sysctl:*) echo "$3" >"/proc/sys/${2//.//}" ;;
	mount:) ! mountpoint -q "$2" || umount "$2" ;;
	mount:*) mount -o "remount,dev,suid,exec,$3" "$2" ;;
	unit:) systemctl stop -- "$2" ;;
	unit:*) systemctl start -- "$2" ;;
	esac
}

# differences names all that is not as it was at the checkpoint.
differences() {
	local now
	now=$(live)
	each_changed differing_file
	each_attribute differing_attributes
	each_live differing_live
}
differing_file() { [[ $(fingerprint "$3") == "$1" || ($1 == absent && -d $3 && ! -L $3) ]] || echo "$3"; }
differing_attributes() { [[ $(find "$2" -maxdepth 0 -printf '%y %m %U %G') == "$1" ]] || echo "$2"; }
differing_live() { [[ $(value_in "$1" "$2" <<<"$now") == "$3" ]] || echo "$2"; }

check_undone() {
	[[ -e $dir/began ]] || return 0
	local left
	left=$(differences | head -n 10)
	[[ -z $left ]] || fail "these are not as they were:" $left
}

verify() {
	enter "$1"
	check_undone
}
