// Package symbols derives a Maven package's vulnerable symbols from its fix, by comparing
// the bytecode of the last vulnerable release with that of the first fixed one.
//
// A symbol is a method with all its overloads ("a.b.C$D.m"), an initializer
// ("a.b.C.<clinit>"), a field or a class. Lambdas, accessors and local classes are a part
// of each method that uses them.
//
// Methods are compared as control-flow graphs, after the forms in which compilers differ
// are rewritten to one. A form that is not recognised shows as a change, and hides none.
package symbols

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"salve/internal/download"
	"salve/internal/lang/java/code"
	"salve/internal/lang/java/maven"
	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

// cacheFormat is raised whenever a change here, or in how instructions are listed, would alter a result.
const cacheFormat = 1

// A Deriver finds what fixes changed. It is safe for concurrent use.
type Deriver struct {
	resolver *maven.Resolver
	shared   fixdiff.Deriver
}

// NewDeriver returns a Deriver that keeps its results in cacheDir, and fetches
// fix commits with commits unless that is nil.
func NewDeriver(resolver *maven.Resolver, commits *download.Client, cacheDir string) *Deriver {
	return &Deriver{resolver, fixdiff.Deriver{Download: commits, CacheDir: cacheDir, Format: cacheFormat}}
}

// Derive returns the fix of an advisory in the package "group:artifact". It downloads
// two jars for each fixed release, and one of sources if there is a commit to place.
func (d *Deriver) Derive(ctx context.Context, pkg string, adv vuln.Advisory) (*fixdiff.Fix, error) {
	return d.shared.Derive(ctx, d.releases(pkg), adv)
}

func (d *Deriver) releases(pkg string) releases {
	group, id, _ := strings.Cut(pkg, ":")
	return releases{d.resolver, group, id}
}

var (
	memberMark = regexp.MustCompile(`(\w)(?:#|::|\$)([A-Za-z])`)
	fileSuffix = regexp.MustCompile(`\.(java|class)\b`)
)

// Named returns those of the symbols that the advisory's text names as identifiers, and
// not as ordinary words. To name a class is not to name its members.
func Named(adv vuln.Advisory, symbols []string) []string {
	text := memberMark.ReplaceAllString(fileSuffix.ReplaceAllString(adv.Summary+"\n"+adv.Details, ""), "$1.$2")
	mentions, words := fixdiff.FindMentions(text), " "+strings.ReplaceAll(text, "`", "")
	return slices.DeleteFunc(slices.Clone(symbols), func(symbol string) bool {
		symbol = strings.ReplaceAll(symbol, "$", ".")
		if class, ok := strings.CutSuffix(symbol, "."+code.Constructor); ok {
			name := class[strings.LastIndexByte(class, '.')+1:]
			return !strings.Contains(words, " "+name+"(") && !strings.Contains(words, " "+name+" constructor")
		}
		return !mentions.Name(symbol)
	})
}
