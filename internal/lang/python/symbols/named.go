package symbols

import (
	"strings"

	"salve/internal/reach/fixdiff"
	"salve/internal/vuln"
)

// Named returns those of the dotted symbols that the advisory's text names as
// identifiers, and not as ordinary words. Naming a class names the methods that
// make and call its instances, and "the x filter" names do_x.
func Named(adv vuln.Advisory, symbols []string) []string {
	text := adv.Summary + "\n" + adv.Details
	// A demonstration makes instances of classes that are not at fault.
	mentions, prose := fixdiff.FindMentions(text), fixdiff.FindMentions(fixdiff.Prose(text))
	var named []string
	for _, symbol := range symbols {
		if mentions.Name(symbol) || prose.Name(publicName(symbol)) {
			named = append(named, symbol)
		}
	}
	return named
}

// publicName returns the name by which a symbol's users know it.
func publicName(symbol string) string {
	for _, method := range []string{".__init__", ".__new__", ".__call__"} {
		if class, found := strings.CutSuffix(symbol, method); found {
			return class
		}
	}
	last := strings.LastIndexByte(symbol, '.') + 1
	return symbol[:last] + strings.TrimPrefix(symbol[last:], "do_")
}
