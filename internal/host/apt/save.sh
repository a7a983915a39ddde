# save.sh DIR NAME:ARCH...: builds DIR/debs/NAME_ARCH.deb from each package as
# it is installed.
set -e
dir=$1
shift
mkdir -p "$dir/debs"
cd "$dir/debs"
dpkg-query -W -f '${db:Status-Status} ${Package}:${Architecture}\n' | sed -n 's/^config-files //p' >../leftovers

# rebuild PACKAGE FILE: builds the package from dpkg's database. Few hosts have
# dpkg-repack, and Debian 12's exits 0 without building libc6.
rebuild() {
	mkdir -p tree/DEBIAN
	# A path with others under it is a folder in the package, even where the host
	# has a link, as /lib is. A diverted file goes back under its own name.
	awk 'NR == FNR { sub(/\/[^\/]*$/, "", $0); parent[$0]; next } !($0 in parent)' listed listed >leaves
	grep -v -x -F -f elsewhere leaves >here || :
	while IFS= read -r path; do
		if [ -e "$path" ] || [ -L "$path" ]; then printf '.%s\n' "$path"; fi
	done <here | tar -C / -c --no-recursion --verbatim-files-from -T - -f tree.tar
	tar -C tree -xp --same-owner -f tree.tar
	while IFS= read -r path && IFS= read -r place; do
		if [ -e "$place" ] || [ -L "$place" ]; then mkdir -p "tree${path%/*}" && cp -a "$place" "tree$path"; fi
	done <diverted
	find tree -mindepth 1 -type d ! -name DEBIAN -printf '%P\n' | while IFS= read -r path; do
		chmod --reference="/$path" "tree/$path" && chown --reference="/$path" "tree/$path"
	done

	dpkg-query --control-path "$1" | while IFS= read -r path; do cp -p "$path" "tree/DEBIAN/${path##*.}"; done
	dpkg-query -s "$1" | awk '/^[^ ]/ { drop = /^(Status|Conffiles|Config-Version|Triggers-[A-Za-z]*):/ } !drop' >tree/DEBIAN/control
	sed -nE 's/^ (.*) [0-9a-f]{32}$/\1/p' "${2%.deb}.conffiles" | while IFS= read -r path; do
		if [ -f "tree$path" ]; then printf '%s\n' "$path"; fi
	done >tree/DEBIAN/conffiles
	dpkg-deb --nocheck -Zgzip -z1 --build tree "$2" >/dev/null
}

for package; do
	name=${package%:*}_${package#*:}
	dpkg-query -W -f '${Conffiles}\n' "$package" >"$name.conffiles"
	dpkg-query -L "$package" >listing
	grep '^/.' listing | grep -v -x '/\.' >listed || :
	awk '/^(locally diverted|diverted by .*) to: / { sub(/^[^\/]*/, ""); print last; print } { last = $0 }' listing >diverted
	{
		sed -n 'p;n' diverted
		sed -nE 's/^ (.*) [^ ]+ (obsolete|remove-on-upgrade)$/\1/p' "$name.conffiles"
	} >elsewhere
	grep -v -x -F -f elsewhere listed | fingerprint "$dir"

	rebuild "$package" "$name.deb"
	rm -rf tree tree.tar listing listed diverted elsewhere leaves here
done
