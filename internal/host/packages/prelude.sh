# Functions for the scripts that run on a host. They need only a POSIX shell,
# coreutils, findutils, grep, sed and awk.

export DEBIAN_FRONTEND=noninteractive APT_LISTCHANGES_FRONTEND=none APT_LISTBUGS_FRONTEND=none
export UCF_FORCE_CONFFOLD=1 NEEDRESTART_SUSPEND=1
umask 022

# each COMMAND...: runs the command on the lines of its input.
each() { xargs -r -d '\n' "$@"; }

# existing: passes on the paths that exist and are not folders.
existing() {
	while IFS= read -r path; do
		if [ -L "$path" ] || { [ -e "$path" ] && [ ! -d "$path" ]; }; then printf '%s\n' "$path"; fi
	done
}

# patiently COMMAND...: runs the command again while a lock keeps it from starting.
# Its errors go to a file, since a pipe would wait for any daemon that it starts.
patiently() {
	said=$(mktemp -p /run) || return
	deadline=$(($(date +%s) + SALVE_LOCK_WAIT))
	while :; do
		code=0
		"$@" </dev/null 2>"$said" || code=$?
		if [ "$code" = 0 ] || [ "$(date +%s)" -ge "$deadline" ]; then break; fi
		grep -qE 'already locked by|transaction lock|Could not get lock|locked by another' "$said" || break
		sleep 1
	done
	cat "$said" >&2
	rm -f "$said"
	return "$code"
}

# fingerprint DIR: adds the programs and libraries among the paths on its input
# to the checksums by which a revert is verified.
fingerprint() {
	grep -E '^/(usr|bin|sbin|lib[^/]*|opt)/' | while IFS= read -r path; do
		if [ -f "$path" ] && [ ! -L "$path" ]; then printf '%s\n' "$path"; fi
	done | each sha256sum >>"$1/checksums"
}

# files_match DIR: says which of those files differ.
files_match() { [ ! -s "$1/checksums" ] || sha256sum --quiet -c "$1/checksums"; }
