package flow

import (
	"slices"
	"strings"

	"salve/internal/lang/python/program"
	"salve/internal/lang/python/summary"
)

// A pattern is a name with "*" for its unknown parts.
type pattern struct {
	text  string
	at    site
	owner *owner
}

const anyName = summary.AnyName

func isPattern(text string) bool { return strings.Contains(text, "*") }

// matches reports whether name fits a pattern.
func matches(pattern, name string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild || !strings.HasPrefix(name, head) {
		return pattern == name
	}
	for name = name[len(head):]; ; {
		var part string
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(name, part)
		}
		at := strings.Index(name, part)
		if at < 0 {
			return false
		}
		name = name[at+len(part):]
	}
}

// usePattern records that a built name is looked up on an unknown value.
func (s *Solver) usePattern(p pattern) {
	same := func(known pattern) bool { return known.text == p.text && known.owner == p.owner }
	switch {
	case p.text == anyName || strings.ContainsAny(p.text, ".:"):
		s.opensLookups(p.at)
	case len(strings.Trim(p.text, "*_")) < 2:
		if !slices.ContainsFunc(s.loose, same) {
			s.loose = append(s.loose, p)
		}
	case !slices.ContainsFunc(s.patterns, func(known *pattern) bool { return same(*known) }):
		s.patterns = append(s.patterns, &p)
		for _, n := range s.nameOrder {
			if len(n.holders) > 0 && matches(p.text, n.text) {
				s.fit(n, &p)
			}
		}
	}
}

// matchPatterns tries the patterns on a name that is about to get its first holder.
func (s *Solver) matchPatterns(n *name) {
	for _, p := range s.patterns {
		if matches(p.text, n.text) {
			n.patterns = append(n.patterns, p)
		}
	}
}

func (s *Solver) fit(n *name, p *pattern) {
	n.patterns = append(n.patterns, p)
	for _, h := range n.holders {
		s.lookUpPattern(n, h, p)
	}
}

// lookUpPattern lets what a holder has under a name escape to a pattern. A naming
// scheme is one library's own, so only those that work with it follow it.
func (s *Solver) lookUpPattern(n *name, holder holder, p *pattern) {
	if o := holder.home().owner; o == p.owner || o.IsProject() || p.owner.IsProject() || s.dependsOn(o, p.owner) || s.dependsOn(p.owner, o) {
		s.escapeAll(s.held(holder, n.text), p.at)
	}
}

// dependsOn reports whether a requires b, at any depth.
func (s *Solver) dependsOn(a, b *owner) bool {
	if a.closure == nil {
		a.closure = map[*owner]bool{}
		for todo := []*owner{a}; len(todo) > 0; todo = todo[1:] {
			for _, other := range s.program.Dependencies {
				if o := s.owner(other); !a.closure[o] && todo[0].Requires(other) {
					a.closure[o], todo = true, append(todo, o)
				}
			}
		}
	}
	return a.closure[b]
}

// DependsOn reports whether one dependency requires another, directly or not.
func (s *Solver) DependsOn(a, b *program.Owner) bool { return s.dependsOn(s.owner(a), s.owner(b)) }

// tryLoose looks up the names that the loose patterns make of the program's own
// strings, and reports whether there was anything new to try.
func (s *Solver) tryLoose() bool {
	size := len(s.loose) + len(s.words) + len(s.nameOrder)
	if len(s.loose) == 0 || size == s.looseChecked {
		return false
	}
	s.looseChecked = size
	for i := range s.loose {
		p := &s.loose[i]
		for _, n := range s.nameOrder {
			tried := func(known *pattern) bool { return known.text == p.text && known.owner == p.owner }
			if len(n.holders) > 0 && s.fills(p.text, n.text) && !slices.ContainsFunc(n.patterns, tried) {
				s.fit(n, p)
			}
		}
	}
	return true
}

// fills reports whether name is a pattern with a known word for each "*". The
// names of attributes count as words, since code builds names from them too.
func (s *Solver) fills(pattern, name string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	if !wild || !strings.HasPrefix(name, head) {
		return pattern == name
	}
	name = name[len(head):]
	for end := len(name); end > 0; end-- {
		if rest != "" && rest[0] != '*' && (end == len(name) || name[end] != rest[0]) || rest == "" && end < len(name) {
			continue
		}
		if word := name[:end]; (s.words[word] || s.names[word] != nil && len(s.names[word].users) > 0) && s.fills(rest, name[end:]) {
			return true
		}
	}
	return false
}
