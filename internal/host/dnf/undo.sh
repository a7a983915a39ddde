# undo.sh: does by hand, and in rpm's order, what a downgrade would do, as
# there is no package to downgrade to. In $dir/undo are the old packages'
# headers as N.rpm, and the lists "replaced" and "added" of installed packages.
set -e
cd "$dir/undo"
old=$(find . -name '*.rpm')

# collect TAG QUERY...: writes the packages' scriptlets to TAG.N.
collect() {
	tag=$1
	shift
	rpm "$@" --qf "%|${tag}prog?{@salve@%{${tag}prog}\n%|$tag?{%{$tag}}|\n}|" |
		awk -v tag="$tag" 'sub(/^@salve@/, "") { close(file); file = tag "." ++n; print >(file ".prog"); close(file ".prog"); next } { print >file }'
}

# replay TAG COUNT: runs them. As in rpm, a failure stops nothing: the revert
# is judged by its result.
replay() {
	for file in "$PWD/$1".*.prog; do
		[ -f "$file" ] || continue
		read -r program <"$file"
		if [ "$program" = '<lua>' ]; then
			(cd / && rpm --eval "%{lua: _G.arg = {'<lua>', $2}; dofile('${file%.prog}')}") || :
		elif grep -q . "${file%.prog}"; then
			(cd / && "$program" "${file%.prog}" "$2") || :
		else
			"$program" || :
		fi
	done
}

# One process copies all, since programs may not start while half of the C
# library is back.
copy_back() {
	[ -s "$dir/files" ] || return 0
	cp -a --reflink=auto --remove-destination "$dir"/root/* /
	if command -v restorecon >/dev/null; then restorecon -i -f "$dir/files" || :; fi
}

: >new-files
if [ -n "$old" ]; then
	# Something installed since may need the new versions.
	rpm -U --test --justdb --noverify --oldpackage --replacepkgs --replacefiles $old 2>&1 |
		grep 'is needed by (installed)' | grep -v -F -f added -f replaced >needed || :
	if [ -s needed ]; then
		cat needed >&2
		rm -f "$dir/undoing"
		exit 1
	fi
	for tag in prein postin posttrans; do collect $tag -qp --nodigest $old; done
	if [ -s replaced ]; then
		for tag in preun postun; do collect $tag -q $(cat replaced); done
		each rpm -q --qf '[:%{fileflags:fflags} %{filenames}\n]' <replaced | sed -nE 's#^:[^g ]* /#/#p' | sort -u >new-files
	fi

	replay prein 2
	while read -r mode user group path; do
		[ -e "$path" ] || install -d -m "$mode" -o "$user" -g "$group" "$path"
	done <"$dir/folders"
	copy_back
	restore_etc
	# One at a time, as rpm 6.1 fails on several such files. An upgrade would also
	# take away a package's build for another processor, so this installs and erases.
	for file in $old; do patiently rpm -i --justdb --noverify --oldpackage --replacepkgs --replacefiles --nodeps "$file"; done
	[ ! -s replaced ] || patiently rpm -e --justdb --nodeps $(cat replaced)
	replay postin 2
	replay preun 1

	# What only the new versions shipped. rpm knows a file by any of its paths.
	rpm -qal | sort -u | comm -13 - new-files | sort -r | while IFS= read -r path; do
		if rpm -qf "$path" >/dev/null 2>&1; then continue; fi
		if [ -d "$path" ] && [ ! -L "$path" ]; then rmdir "$path" 2>/dev/null || :; else rm -f "$path"; fi
	done
	if grep -q '\.so' "$dir/files"; then ldconfig || :; fi
	if grep -q /systemd/ "$dir/files" && [ -d /run/systemd/system ]; then systemctl daemon-reload || :; fi
	replay postun 1
fi

added=$(while read -r build; do if rpm -q --quiet "$build"; then echo "$build"; fi; done <added)
if [ -n "$added" ]; then patiently rpm -e $added || patiently rpm -e --noscripts $added; fi
replay posttrans 2
files_match "$dir" >/dev/null 2>&1 || copy_back
