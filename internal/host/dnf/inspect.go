package dnf

// Inspect implements [packages.Inspector].
func (*Manager) Inspect() string {
	return `
shipped_files() { rpm -q --qf '[%{filedigests} %{filenames}\n]' -- "$@" 2>/dev/null | sed -nE 's#^ /#- /#; \#^[^ ]+ /#p'; }
package_scripts() { rpm -q --scripts --triggers -- "$@" 2>/dev/null | grep -vE '^package .* is not installed$|scriptlet \(using .*\):'; }
`
}
