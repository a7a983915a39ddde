package syntax

import "embed"

// Code is this package's own source. Whatever keeps the results of parsing is keyed by it.
//
//go:embed *.go
var Code embed.FS
