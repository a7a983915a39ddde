package flow

import (
	"maps"
	"slices"
	"strings"

	"salve/internal/lang/javascript/program"
	"salve/internal/lang/javascript/summary"
)

// runtimeNames are those that the language, Node or a browser looks up on an
// object that it is given, and those that arrive as a request's method.
var runtimeNames = strings.Fields(`constructor then catch finally next return throw done value length name message stack code cause
	toString toJSON toLocaleString valueOf inspect toPrimitive handleEvent acceptNode
	get set has add delete deleteProperty ownKeys apply construct defineProperty getOwnPropertyDescriptor getPrototypeOf setPrototypeOf
	isExtensible preventExtensions keys values entries size forEach exec flags source
	on once off emit addListener removeListener prependListener prependOnceListener removeAllListeners listenerCount listeners
	addEventListener removeEventListener aborted reason signal
	read write end pipe unpipe pause resume destroy close abort cork uncork push unshift start pull cancel transform flush
	readable writable destroyed setTimeout setNoDelay setKeepAlive setEncoding ref unref connect
	addRequest createConnection getName protocol defaultPort options lookup dispatch href hostname host port path pathname search
	init before after promiseResolve post put patch head trace`)

// names holds the property names that may be looked up on a value of unknown type.
type names struct {
	// used are those that code spells as a property, and mentioned the words of
	// strings in lower case, which a computed lookup may use.
	used, mentioned map[string]site
	// usedBy holds each package's first use of a name, and guessed the name behind each guess that a use makes.
	usedBy  map[*program.Package]map[string]site
	guessed map[string]string
	affixes map[summary.Pattern]site
	waiting map[string][]func(site)
	// spellings holds the waiting names by their lower case.
	spellings map[string][]string
	// lookup is the first computed lookup on a value of unknown type.
	lookup site
	// all is set once code that was not read may use any name.
	all *site
}

func (s *Solver) use(name summary.Pattern, at site) {
	if !name.Exact {
		if s.names.lookup.function == nil {
			s.names.lookup = at
		}
		return
	}
	first, known := s.names.used[name.Prefix]
	if !known {
		first = at.because(name.Prefix + " is looked up on a value of unknown type")
		s.names.used[name.Prefix], s.names.guessed[first.guess] = first, name.Prefix
		s.wake(name.Prefix, first)
	}
	if pkg := at.function.module.Package; !s.names.isUsed(name, pkg) {
		if s.names.usedBy[pkg] == nil {
			s.names.usedBy[pkg] = map[string]site{}
		}
		s.names.usedBy[pkg][name.Prefix] = at.because(first.guess)
	}
}

// isUsed reports whether one more lookup of a name by a package would add nothing.
func (n *names) isUsed(name summary.Pattern, by *program.Package) bool {
	if !name.Exact {
		return n.lookup.function != nil
	}
	at, used := n.useIn(by, name.Prefix)
	return used && at.function.module.Opaque == ""
}

// useIn returns a place where a package looks a name up on a value of unknown type.
func (n *names) useIn(pkg *program.Package, name string) (site, bool) {
	at, found := n.usedBy[pkg][name]
	return at, found
}

func (s *Solver) wake(name string, at site) {
	waiting := s.names.waiting[name]
	delete(s.names.waiting, name)
	for _, f := range waiting {
		s.later(func() { f(at) })
	}
}

const byString = "a string here could name it in a computed lookup"

func (s *Solver) mention(text string, at site) {
	for word := range summary.Words(text) {
		word = strings.ToLower(word)
		if _, known := s.names.mentioned[word]; !known {
			s.names.mentioned[word] = at.because(byString)
			for _, name := range s.names.spellings[word] {
				s.wake(name, at.because(byString))
			}
		}
	}
	// "on-error" and "on_error" are often turned into onError.
	if len(text) < maxName && strings.ContainsAny(text, "-_") && !strings.Contains(text, " ") {
		s.mention(withoutSeparators.Replace(text), at)
	}
}

var withoutSeparators = strings.NewReplacer("-", "", "_", "")

// maxName is the length past which a string names neither a method nor a module.
const maxName = 200

func (s *Solver) addAffix(affix summary.Pattern, at site) {
	text := affix.Prefix + affix.Suffix
	if _, known := s.names.affixes[affix]; known || !summary.IsWord(text) {
		return
	}
	s.names.affixes[affix] = at.because(byString)
	var fitting []string
	for name := range s.names.waiting {
		if affix.Fits(name) {
			fitting = append(fitting, name)
		}
	}
	slices.Sort(fitting)
	for _, name := range fitting {
		s.wake(name, at.because(byString))
	}
}

// whenUsed calls f with the place that may look a name up. exposed is where its
// holder was lost sight of.
func (s *Solver) whenUsed(name string, exposed site, f func(site)) {
	if at, ok := s.names.find(name, exposed); ok {
		f(at)
		return
	}
	if lower := strings.ToLower(name); !slices.Contains(s.names.spellings[lower], name) {
		s.names.spellings[lower] = append(s.names.spellings[lower], name)
	}
	s.names.waiting[name] = append(s.names.waiting[name], f)
}

func (n *names) find(name string, exposed site) (site, bool) {
	if at, ok := n.used[name]; ok {
		return at, true
	}
	if slices.Contains(runtimeNames, name) || !summary.IsWord(name) && !strings.HasPrefix(name, "#") || name[0] <= '9' && name[0] >= '0' {
		return exposed.because("the runtime may call it"), true
	}
	if at, ok := n.mentioned[strings.ToLower(name)]; ok {
		return at, true
	}
	if n.all != nil {
		return *n.all, true
	}
	var best site
	for affix, at := range n.affixes {
		if affix.Fits(name) && (best.function == nil || at.before(best)) {
			best = at
		}
	}
	return best, best.function != nil
}

// useAll lets code that was not read call any method of what has escaped.
func (s *Solver) useAll(at site) {
	s.names.all = &at
	for _, name := range slices.Sorted(maps.Keys(s.names.waiting)) {
		s.wake(name, at)
	}
}
