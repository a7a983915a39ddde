# Others write to the saved folders while fixes run. A changed file is the fixes'
# own if their text or their trace names it, or a tool that keeps it. The rest go
# in files.left, and an undo passes over them.

declare -A tool_files=(
	['chage chpasswd gpasswd groupadd groupdel groupmod passwd pwconv grpconv useradd userdel usermod']='/etc/@(passwd|shadow|group|gshadow|sub?id|.pwd.lock)?(-)'
	[pam-auth-update]='/etc/pam.d/*'
	[authselect]='@(/etc/@(authselect*|pam.d/*|nsswitch.conf|dconf/*)|/var/lib/authselect*)'
	[update-crypto-policies]='/etc/crypto-policies/*'
	[dconf]='/etc/dconf/*'
	[augenrules]='/etc/audit/*'
	['grubby grub2-editenv grub-editenv']='@(/boot/*|/etc/default/grub|/etc/kernel/*)'
	[crontab]='/var/spool/cron/*'
	['systemctl update-rc.d']='/etc/@(rc?.d/*|systemd/system/*.@(wants|requires)?(/*))'
)

# sort_out reads the records of the changed files, and prints the paths that are not traced.
sort_out() {
	local -A words=()
	local word tools kept=() old new path
	while IFS= read -r word; do
		[[ -n $word ]] || continue
		words[$word]=1
		[[ $word != /etc/* || ! -L $word ]] || words[$(realpath -m -- "$word")]=1
	done < <(grep -hav '^[[:space:]]*#' "$dir"/fixes/*.{sh,trace} | tr -cs 'A-Za-z0-9_./@+-' '\n' |
		sed -E 's#/+#/#g; s#/$##; p; s#.*/##; p; s#\.[^.]*$##' | sort -u)
	for tools in "${!tool_files[@]}"; do
		for word in $tools; do ! named "$word" || kept+=("${tool_files[$tools]}"); done
	done
	while IFS= read -rd '' old && IFS= read -rd '' new && IFS= read -rd '' path; do
		traced "$old" "$new" "$path" || printf '%s\n' "$path"
	done
}

named() { [[ -n $1 && -n ${words[$1]:-} ]]; }

traced() {
	local old=$1 new=$2 path=$3 name=${3##*/} folder=${3%/*} pattern
	# A backup has its file's name, and a suffix.
	if named "$path" || named "${path%.*}" || named "${path%\~}" || { named "$folder" && named "${name%.*}"; }; then return 0; fi
	if [[ $path == *[!A-Za-z0-9_./@+-]* || $new == d* ]] && grep -qaFw -- "$path" "$dir"/fixes/*.{sh,trace}; then return 0; fi
	for pattern in "${kept[@]}"; do [[ $path != $pattern ]] || return 0; done
	[[ $folder != /etc/systemd/system || ($old != l* && $new != l*) ]] || ! named systemctl || return 0
	# Only its mode or its owner differs.
	if [[ $old != absent && $new != absent && ${old#* * * * } == "${new#* * * * }" ]]; then
		! { named chmod || named chown || named chgrp; } || return 0
	fi
	# A fix may go through all that a folder holds. What is new there needs its name too.
	for (( ; ${#folder} > 4; )); do
		if named "$folder" && { [[ $old != absent ]] || named "${name%.*}"; }; then return 0; fi
		folder=${folder%/*}
	done
	return 1
}
