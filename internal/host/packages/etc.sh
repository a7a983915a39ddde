# Functions that undo a transaction's work in /etc, and nobody else's. They follow
# those of host's revert.sh and of the manager's Inspect. $dir is the checkpoint's
# folder, and $names the changed packages. In it they keep:
#   etc.changed  what changed while the transaction ran, by whoever's hand
#   etc.own      what of that is traced to the packages; files.left has the rest
#   digests      the packages' files, as "DIGEST PATH"
#   scripts      the text of their scripts

# etc_changes COPY MARK: lists what has changed in /etc since the copy and the mark
# were made. Accounts are left alone, since files may belong to them by now.
etc_changes() {
	{
		find /etc -xdev -name '*
*' -prune -o ! -type d -cnewer "$2" -print
		find "$1" -name '*
*' -prune -o ! -type d -printf '/etc/%P\n' | while IFS= read -r path; do
			present "$path" || printf '%s\n' "$path"
		done
	} | sed -E '\#^/etc/((passwd|g?shadow|group|sub[ug]id)-?|ld\.so\.cache|resolv\.conf|mtab|\.pwd\.lock|\.updated|\.git/.*)$#d'
}

# stem PATH: drops the suffix that a package manager gives its spare copies.
stem() { printf '%s\n' "$1" | sed -E 's/(\.(rpm(new|save|orig)|(dpkg|ucf)-[a-z]+)|;[0-9a-f]{8})$//'; }

owned() { grep -qxF -e "$1" -e "/usr$1" -e "${1#/usr}" "$dir/owned.list"; }
named() { grep -qxF -e "$1" "$dir/words"; }

# links_to_owned PATH FILE: whether FILE, at PATH, is a link to one of the packages' files.
links_to_owned() {
	target=$(readlink -- "$2") || return
	case $target in /*) ;; *) target=$(realpath -sm -- "${1%/*}/$target") ;; esac
	owned "$target"
}

# traced PATH: whether the packages ship the file, or their scripts name it.
traced() {
	if owned "$(stem "$1")" || links_to_owned "$1" "$1" || links_to_owned "$1" "$dir$1"; then return 0; fi
	# One that has been written again since is no longer the script's work.
	[ ! -f "$dir/finished" ] || [ -z "$(find "$1" -maxdepth 0 -cnewer "$dir/finished" 2>/dev/null)" ] || return 1
	named "$(stem "$1")" || { named "${1%/*}" && named "${1##*/}"; }
}

# claim: moves what the installed versions account for from files.left to etc.own.
claim() {
	{ [ -z "$names" ] || shipped_files $names; } >>"$dir/digests"
	{ [ -z "$names" ] || package_scripts $names; } | grep -v '^[[:space:]]*#' >>"$dir/scripts"
	cut -d ' ' -f 2- "$dir/digests" >"$dir/owned.list"
	tr -cs 'A-Za-z0-9_./@+-' '\n' <"$dir/scripts" | sed -E 's#^[^/]*/etc/#/etc/#; s#/+$##; p; s#.*/##' | sort -u >"$dir/words"
	while IFS= read -r path; do
		if traced "$path"; then printf '%s\n' "$path" >>"$dir/etc.own"; else printf '%s\n' "$path"; fi || return
	done <"$dir/files.left" >"$dir/files.new" && mv "$dir/files.new" "$dir/files.left"
}

# expendable PATH FILE: whether FILE, at PATH, holds nobody's work: it is as a package
# ships it, or a spare copy of the file as it was.
expendable() {
	if [ -L "$2" ]; then links_to_owned "$1" "$2"; return; fi
	[ -f "$2" ] || return 1
	original=$(stem "$1")
	if [ "$original" != "$1" ] && same_file "$2" "$dir$original"; then return 0; fi
	for sum in sha256sum md5sum sha512sum; do
		if grep -qxF "$($sum <"$2" 2>/dev/null | cut -d ' ' -f 1) $original" "$dir/digests"; then return 0; fi
	done
	return 1
}

# restore_etc: puts back the transaction's own files.
restore_etc() {
	while IFS= read -r path; do
		if same_file "$path" "$dir$path" || { [ -d "$path" ] && [ ! -L "$path" ]; }; then continue; fi
		if present "$path" && ! expendable "$path" "$path"; then displace "$path" "$path" || return; fi
		replace_file "$path" "$dir$path" || return
	done <"$dir/etc.own"
	if [ -s "$dir/etc.own" ] && [ -d /run/systemd/system ]; then systemctl daemon-reload || :; fi
}

# hold_files: copies what undoing the packages may destroy: /etc, and their files
# elsewhere that somebody has edited. On a full disk the revert goes ahead without /etc.
hold_files() {
	mkdir -p "$dir/held" && touch "$dir/held/mark" || return
	cp -ax --reflink=auto /etc/. "$dir/held/etc" || rm -rf "$dir/held/etc"
	sed -nE '\# /etc/#d; s/^[0-9a-f]+ //p' "$dir/digests" | existing |
		each sh -c 'find "$@" -maxdepth 0 -type f -newer "$0"' "$dir/started" | while IFS= read -r path; do
		expendable "$path" "$path" || { replace_file "$dir/held$path" "$path" && printf '%s\n' "$path"; } || exit
	done >"$dir/held/edited"
}

# release_files: saves those of the held files that the undo has changed.
release_files() {
	[ -f "$dir/held/edited" ] || { rm -rf "$dir/held"; return; }
	{
		cat "$dir/held/edited"
		[ ! -d "$dir/held/etc" ] || etc_changes "$dir/held/etc" "$dir/held/mark"
	} | while IFS= read -r path; do
		if ! present "$dir/held$path" || same_file "$path" "$dir/held$path" || expendable "$path" "$dir/held$path"; then continue; fi
		displace "$path" "$dir/held$path" || exit
	done && rm -rf "$dir/held"
}

# revert ARGUMENT...: runs undo, and puts /etc back around it.
revert() {
	release_files || return
	if [ ! -f "$dir/undoing" ] || [ ! -f "$dir/etc.own" ]; then
		[ -f "$dir/etc.changed" ] || etc_changes "$dir/etc" "$dir/started" >"$dir/etc.changed" || return
		while IFS= read -r path; do
			same_file "$path" "$dir$path" || printf '%s\n' "$path"
		done <"$dir/etc.changed" >"$dir/files.left" && : >"$dir/etc.own" && claim || return
		# A file that the new version still ships or names may have been deleted by a person.
		while IFS= read -r path; do
			present "$path" || printf '%s\n\n' "$path"
		done <"$dir/etc.own" >>"$dir/files.undone"
	fi
	hold_files && touch "$dir/undoing" || return
	# The old versions, once back, account for the files that only they had.
	(undo "$@") && claim && restore_etc
	code=$?
	release_files || return
	[ $code = 0 ] && mv "$dir/undoing" "$dir/undone"
}
