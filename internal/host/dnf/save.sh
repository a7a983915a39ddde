# save.sh DIR NEVRA...: copies the packages' headers and files into DIR.
set -e
dir=$1
shift
fields='%{name}-%{evr}.%{arch} %{headerimmutable} %{dsaheader} %{rsaheader} %{sha1header} %{sha256header} %{sigsize} %{sigmd5}'
# The package format of rpm 6 keeps its signatures in tags that older releases do not know.
if rpm --querytags | grep -qx SHA3_256HEADER; then
	fields="$fields %|sha3_256header?{%|openpgp?{[%{openpgp},]}:{(none)}|}:{(none)}| %{sha3_256header}"
fi
rpm -q --qf "$fields\n" -- "$@" >"$dir/headers"
rpm -q --qf '[:%{fileflags:fflags} %{filenames}\n]' -- "$@" >"$dir/owned"

# A ghost is a log or a database, which the package owns and does not ship.
sed -nE '\#^:[^g ]* /etc/#d; s#^:[^g ]* /#/#p' "$dir/owned" >"$dir/shipped"
while IFS= read -r path; do
	if [ -d "$path" ] && [ ! -L "$path" ]; then printf '%s\n' "$path"; fi
done <"$dir/shipped" | sort -u | each stat -c '%a %u %g %n' >"$dir/folders"

# Each file goes under its real folder, as /lib is a link to /usr/lib.
existing <"$dir/shipped" >"$dir/present"
sed 's#[^/]*$##' "$dir/present" | each realpath -m >"$dir/parents"
sed 's#.*/##' "$dir/present" | paste -d / "$dir/parents" - | sort -u >"$dir/files"
mkdir -p "$dir/root"
each cp -a --reflink=auto --parents -t "$dir/root" <"$dir/files"
fingerprint "$dir" <"$dir/files"
rm "$dir/owned" "$dir/shipped" "$dir/present" "$dir/parents"
