// Package compile turns Java source into the form of package code, with no JDK.
//
// It follows javac where that can be done with certainty: it resolves names, types
// expressions, chooses overloads and infers simple type arguments. A type that it gives an
// expression has the erasure that javac's would. Otherwise the type is unknown, and what
// depends on it is a [code.Ref] with no Descriptor or no Class, or several steps. No call is dropped.
//
// It differs from javac in these ways. Boxing, the dispatch of a switch on strings or
// patterns, and the suppression of exceptions leave no calls. Variable arguments are not
// gathered into an array. The constructor of a local or anonymous class takes neither the
// outer instance nor what it captures. Of annotation processors, only Lombok is modelled.
package compile

import (
	"context"
	"fmt"
	"path"
	"runtime"

	"golang.org/x/sync/errgroup"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/syntax"
)

// A File is Java source, or a lombok.config that bears on the source in and below its folder. Its Path has slashes.
type File struct {
	Path string
	Text []byte
}

// A Result is what one [File] gave.
type Result struct {
	Path    string
	Classes []*code.Class
	// Err says why the file could not be read. It then has no Classes.
	Err error
	// Unresolved holds the first use of each type that neither the sources, the class path nor the JDK has.
	Unresolved []Name
}

// A Name is a name in source. It is qualified where an import says how.
type Name struct {
	Text string
	Line int32
}

// Compile returns a result for each file, in their order. Several files may declare the same class.
//
// classPath gives a dependency's class, or nil. It is called from one goroutine, once at most
// for a name, and the bodies of its methods are not read.
func Compile(ctx context.Context, files []File, classPath func(name string) *code.Class) []Result {
	c := newCompiler(classPath)
	units := parse(ctx, files)
	settings := readLombokSettings(files)
	phases := []func(*unit){
		func(u *unit) { c.enterUnit(u, settings) },
		c.emitUnit,
	}
	for _, phase := range phases {
		for _, u := range units {
			u.run(ctx, phase)
		}
	}
	results := make([]Result, len(units))
	for i, u := range units {
		if results[i] = u.Result; u.Err != nil {
			results[i] = Result{Path: u.Path, Err: u.Err}
		}
	}
	return results
}

func parse(ctx context.Context, files []File) []*unit {
	units := make([]*unit, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range files {
		u := &unit{Result: Result{Path: f.Path}, tree: &syntax.File{}}
		if units[i] = u; path.Base(f.Path) == lombokConfig {
			continue
		}
		group.Go(func() error {
			u.run(ctx, func(u *unit) { u.tree, u.Err = syntax.Parse(f.Text) })
			return nil
		})
	}
	_ = group.Wait() // each unit holds its own error
	return units
}

// run does one phase, unless an earlier one failed. A fault in it costs only this file, which is then reported as unread.
func (u *unit) run(ctx context.Context, phase func(*unit)) {
	if u.Err == nil {
		u.Err = ctx.Err()
	}
	if u.Err != nil {
		return
	}
	defer func() {
		if problem := recover(); problem != nil {
			u.Err = fmt.Errorf("internal error: %v", problem)
		}
	}()
	phase(u)
}
