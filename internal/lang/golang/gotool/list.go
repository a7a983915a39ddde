package gotool

import (
	"context"
	"slices"
)

// A Package is a part of what `go list` says of one.
type Package struct {
	ImportPath, Name, Dir string
	Standard, DepOnly     bool
	Module                *Module
	Error                 *struct{ Err string }

	GoFiles, CgoFiles, IgnoredGoFiles, TestGoFiles, XTestGoFiles []string
	CFiles, CXXFiles, HFiles, SFiles, SysoFiles, EmbedFiles      []string
	IgnoredOtherFiles                                            []string
}

const packageFields = "ImportPath,Name,Dir,Standard,DepOnly,Module,Error,GoFiles,CgoFiles,IgnoredGoFiles,TestGoFiles,XTestGoFiles," +
	"CFiles,CXXFiles,HFiles,SFiles,SysoFiles,EmbedFiles,IgnoredOtherFiles"

// A Module is the one that provides a [Package].
type Module struct {
	Path, Version string
	Main          bool
	Replace       *Module
}

// patternsPerCommand keeps a command line within every system's limit.
const patternsPerCommand = 200

// List returns the packages that match the patterns, and all that they import on
// this platform. It downloads their modules. A package may come more than once.
func (c *Client) List(ctx context.Context, at Place, patterns []string) ([]Package, error) {
	var all []Package
	for some := range slices.Chunk(patterns, patternsPerCommand) {
		out, err := c.run(ctx, at, append([]string{"list", "-e", "-deps", "-pgo=off", "-json=" + packageFields, "--"}, some...)...)
		if err != nil {
			return nil, err
		}
		listed, err := decodeAll[Package](out)
		if err != nil {
			return nil, err
		}
		all = append(all, listed...)
	}
	return all, nil
}
