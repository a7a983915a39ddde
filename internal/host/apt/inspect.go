package apt

// Inspect implements [packages.Inspector].
func (*Manager) Inspect() string {
	return `
control_files() {
	dpkg-query -W -f '/var/lib/dpkg/info/${binary:Package}\n' -- "$@" 2>/dev/null | while read -r base; do
		for kind in $kinds; do [ ! -f "$base.$kind" ] || cat "$base.$kind"; done
	done
}
shipped_files() {
	dpkg-query -W -f '${Conffiles}\n' -- "$@" 2>/dev/null | sed -nE 's#^ (/.*) ([0-9a-f]{32})( .*)?$#\2 \1#p'
	kinds=md5sums control_files "$@" | sed 's#  # /#'
	kinds=list control_files "$@" | sed 's/^/- /'
}
package_scripts() { kinds='preinst postinst prerm postrm' control_files "$@"; }
`
}
