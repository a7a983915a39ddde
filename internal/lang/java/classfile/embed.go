package classfile

import "embed"

// Code is the reader's own source, by which a cache of what it read knows that it changed.
//
//go:embed annotation.go classfile.go module.go opcode.go pool.go translate.go
var Code embed.FS
