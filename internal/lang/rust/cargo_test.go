package rust

import (
	"testing"

	"salve/internal/inventory/lockfile/lockfiletest"
)

func TestLock(t *testing.T) { lockfiletest.Run(t, Formats, lockCases) }
func FuzzLock(f *testing.F) { lockfiletest.Fuzz(f, Formats, lockCases) }

var lockCases = []lockfiletest.Case{{
	Name: "workspace", File: "Cargo.lock",
	Files: lockfiletest.Files{
		"Cargo.lock": `version = 4
[[package]]
name = "app"
version = "0.1.0"
dependencies = ["check", "core", "time 0.1.0", "vendored"]
[[package]]
name = "core"
version = "0.1.0"
dependencies = ["cc"]
[[package]]
name = "cc"
version = "1.0.0"
source = "registry+https://example.com/rust-lang/crates.io-index"
[[package]]
name = "check"
version = "2.0.0"
source = "registry+https://example.com/rust-lang/crates.io-index"
dependencies = ["cc", "time 0.2.0"]
[[package]]
name = "time"
version = "0.1.0"
source = "git+https://example.com/time#abc"
[[package]]
name = "time"
version = "0.2.0"
source = "registry+https://example.com/rust-lang/crates.io-index"
[[package]]
name = "vendored"
version = "1.0.0"
`,
		"Cargo.toml": `[workspace]
members = ["crates/*"]
[workspace.dependencies]
tester = { package = "check", version = "2" }
`,
		"crates/app/Cargo.toml": `[package]
name = "app"
[dependencies]
time = "0.1"
added = "1"
core.path = "../../core"
[target."cfg(unix)".dev-dependencies]
tester.workspace = true
time = "0.1"
`,
		"core/Cargo.toml": `[package]
name = "core"
[build-dependencies]
cc = "1"
`,
	},
	Want: `
		11 cc 1.0.0
		15 check 2.0.0 dev
		24 time 0.2.0 dev via check
		? 20 time: built from a git repository...
		? 28 vendored: built from a local folder...
		? crates/app/Cargo.toml:5 added: required, but missing...
		covers Cargo.toml
		covers core/Cargo.toml
		covers crates/app/Cargo.toml`,
}, {
	Name: "members are not their public namesakes", File: "Cargo.lock",
	Files: lockfiletest.Files{
		"Cargo.lock": `version = 4
[[package]]
name = "tool"
version = "1.2.0"
dependencies = ["time"]
[[package]]
name = "time"
version = "0.1.0"
source = "registry+https://example.com/rust-lang/crates.io-index"
[[package]]
name = "bare"
version = "0.1.0"
[[package]]
name = "private"
version = "0.1.0"
[[package]]
name = "company"
version = "0.1.0"
`,
		"Cargo.toml": `[package]
name = "tool"
description = "A tool"
[workspace]
members = ["bare", "company", "private"]
package.publish = false
`,
		"bare/Cargo.toml":    `package = { name = "bare" }`,
		"company/Cargo.toml": `package = { name = "company", description = "Ours", publish = ["internal"] }`,
		"private/Cargo.toml": `package = { name = "private", description = "Ours", publish = { workspace = true } }`,
	},
	Want: `
		7 time 0.1.0
		covers Cargo.toml
		covers bare/Cargo.toml
		covers company/Cargo.toml
		covers private/Cargo.toml`,
}, {
	Name: "version 1, with no manifest", File: "Cargo.lock",
	Files: lockfiletest.Files{
		"Cargo.lock": `[root]
name = "app"
version = "0.1.0"
dependencies = ["a 1.0.0 (registry+https://example.com/rust-lang/crates.io-index)"]
[[package]]
name = "a"
version = "1.0.0"
source = "registry+https://example.com/rust-lang/crates.io-index"
dependencies = ["b 2.0.0 (registry+https://example.com/rust-lang/crates.io-index)", "gone 1.0.0"]
[[package]]
name = "b"
version = "2.0.0"
source = "registry+https://example.com/rust-lang/crates.io-index"
`,
	},
	Want: `
		6 a 1.0.0
		11 b 2.0.0 via a
		? 6 gone: required, but missing...`,
}, {
	Name: "cut short", File: "Cargo.lock",
	Files: lockfiletest.Files{
		"Cargo.lock": `[[package]]
name = "a"
`,
	},
	Want: `error line 2: the package lacks a name or a version...`,
}, {
	Name: "no lockfile", File: "Cargo.toml",
	Files: lockfiletest.Files{
		"Cargo.toml": `[dependencies]
a = "1"
`,
	},
	Want: `? 0: no Cargo.lock pins its dependencies...`,
}}
