# Functions for a revert that loses nothing. They need only a POSIX shell. $dir is
# the checkpoint's folder, in which they keep two lists:
#   files.left    the files that changed with it, and that may be others' work
#   files.undone  for each file that was replaced and may have held others' work:
#                 a line with its path, and one with its copy's

present() { [ -e "$1" ] || [ -L "$1" ]; }

# describe_file PATH: prints its type, mode, owner and content, or nothing.
describe_file() {
	present "$1" || return 0
	stat -c '%f %u %g' -- "$1"
	if [ -L "$1" ]; then readlink -- "$1"; elif [ -f "$1" ]; then sha256sum <"$1"; fi
}

same_file() { [ "$(describe_file "$1")" = "$(describe_file "$2")" ]; }

# displace PATH FROM: keeps FROM as a copy of PATH, and never overwrites an earlier one.
displace() {
	copy=/var/lib/salve/displaced/${dir##*/}$1 version=0
	while present "$copy" && ! same_file "$2" "$copy"; do
		version=$((version + 1))
		copy=/var/lib/salve/displaced/${dir##*/}$1.~$version~
	done
	present "$copy" || { mkdir -p "${copy%/*}" && cp -aT -- "$2" "$copy" && sync -f "${copy%/*}"; } || return
	printf '%s\n' "$1" "$copy" >>"$dir/files.undone"
}

# replace_file PATH FROM: makes PATH as FROM is, which may be absent.
replace_file() {
	if ! present "$2"; then
		rm -f -- "$1"
	elif ! { mkdir -p "${1%/*}" && cp -aT -- "$2" "$1.salve-new" && mv -fT -- "$1.salve-new" "$1"; }; then
		# A file that is a mount point cannot be replaced, only rewritten.
		rm -f -- "$1.salve-new"
		cp -aT -- "$2" "$1"
	fi
}
