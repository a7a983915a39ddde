package callgraph

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"salve/internal/lang/java/code"
	"salve/internal/lang/java/jar"
	"salve/internal/reach/shortest"
)

const services = "META-INF/services/"

// proseEndings are those of the resources whose words are for people or a database, and name no method.
var proseEndings = []string{".txt", ".sql", ".csv"}

// scanWords matches those by which a resource may say that a package is to be searched.
var scanWords = regexp.MustCompile(`(?i)package|scan`)

// A pending list of words counts once a type is loaded.
type pending struct {
	words []string
	at    Namer
}

func (p *Program) startProject() {
	for _, c := range p.OwnClasses {
		p.bind(c, shortest.Start)
		for _, d := range c.definitions {
			for _, m := range d.Methods {
				if d.IsOwn() {
					p.call(shortest.Start, m, 0, started)
				}
			}
		}
	}
	for _, r := range p.roots.Resources {
		from := p.newNode(nil)
		p.connect(shortest.Start, from, 0, started)
		p.resourceAt[from] = Namer{File: r.Path}
		mayScan := slices.ContainsFunc(r.Words, scanWords.MatchString)
		for _, word := range r.Words {
			if p.meetWord(word, Namer{File: r.Path}, from); mayScan && strings.Contains(word, ".") {
				p.scan(word, from)
			}
		}
	}
}

// startArchives follows what is found in every jar with no code naming it: services, and what a container searches for.
func (p *Program) startArchives() {
	for _, archive := range p.Archives {
		for _, r := range archive.Resources {
			at := Namer{Archive: archive, File: r.Path}
			switch service, isService := strings.CutPrefix(r.Path, services); {
			case isService:
				p.await(service, pending{r.Words, at})
			case jar.IsKeyed(r.Path):
				p.awaitKeyed(r.Words, at)
			case strings.HasSuffix(r.Path, ".imports"):
				p.await(strings.TrimSuffix(path.Base(r.Path), ".imports"), pending{r.Words, at})
			case len(archive.Classes) == 0, strings.HasPrefix(r.Path, "META-INF/") && !strings.HasPrefix(r.Path, "META-INF/versions/"):
				p.read(pending{r.Words, at}, shortest.Start)
			}
			if p.conventions.BeanArchives.Has(r.Path) {
				for _, e := range archive.Classes {
					if e.Annotated {
						p.name(p.Class(e.Name), shortest.Start, 0)
					}
				}
			}
		}
	}
	if p.roots.Contained {
		p.discover()
	}
}

// discover names the classes that a container finds in every jar.
func (p *Program) discover() {
	for _, name := range p.names {
		c := p.classes[name]
		if p.conventions.Discovered.Has(name) {
			for _, sub := range p.Subtypes(c) {
				p.name(sub, shortest.Start, 0)
			}
		} else if c.definitions[0].Entry.Annotated && slices.ContainsFunc(p.Definitions(c)[0].Annotations, func(a code.Annotation) bool { return p.conventions.Discovered.Has(a.Type) }) {
			p.name(c, shortest.Start, 0)
		}
	}
}

// await holds a list of providers back until their service is loaded. The JDK loads its own, and so may a container.
func (p *Program) await(service string, providers pending) {
	switch c := p.Find(service); {
	case p.conventions.BuildServices.Has(service):
	case c == nil || len(p.Definitions(c)) == 0 || c.JDK || p.roots.Contained && isContainerAPI(service):
		p.read(providers, shortest.Start)
	default:
		p.resources[service] = append(p.resources[service], providers)
	}
}

// awaitKeyed splits a list in which each type is followed by its providers. A word that is
// an interface or an annotation is a key, as no provider can be one.
func (p *Program) awaitKeyed(words []string, at Namer) {
	key := ""
	for _, word := range words {
		if c := p.Find(word); c != nil && p.Definitions(c)[0].Flags.Has(code.Interface) {
			key = word
		} else if c == nil && strings.Contains(word, ".") {
			key = "" // it may be a key that no class stands for
		}
		p.await(key, pending{[]string{word}, at})
	}
}

func (p *Program) read(resource pending, from shortest.Node) {
	if len(resource.words) == 0 {
		return
	}
	node := p.newNode(nil)
	p.connect(from, node, 0, listed)
	p.resourceAt[node] = resource.at
	p.later(func() {
		for _, word := range resource.words {
			p.meetWord(word, resource.at, node)
		}
	})
}

// meetLoaded follows what waits for a class to be loaded.
func (p *Program) meetLoaded(c *Class) {
	for _, providers := range p.resources[c.Name] {
		p.read(providers, c.loaded)
	}
	for _, archive := range c.Archives() {
		if p.nameNamesakes(c, archive); archive.Loaded != nil {
			continue
		}
		archive.Loaded = c
		for _, r := range archive.Resources {
			if !strings.HasPrefix(r.Path, "META-INF/") || strings.HasPrefix(r.Path, "META-INF/versions/") {
				p.read(pending{r.Words, Namer{Archive: archive, File: r.Path}}, c.loaded)
			}
		}
	}
	// Generated classes are found by their subject's name with a suffix, as Foo_$logger and FooBeanInfo are.
	for _, other := range p.WithPrefix(c.Name) {
		if suffix := strings.Trim(other.Name[len(c.Name):], "$"); suffix != "" && suffix[0] > '9' {
			if p.IsNamedInText(suffix) || suffix == "BeanInfo" || suffix == "Editor" || suffix[0] == '_' {
				p.name(other, c.loaded, 0)
			} else {
				p.derived[suffix] = append(p.derived[suffix], other)
			}
		}
	}
}

func (p *Program) meetString(m *Method, op *code.Op) {
	p.meetText(op.Text, Namer{Archive: m.Definition.Archive, File: m.Definition.Path, Line: op.Line, Method: m}, m.node, m.Definition.IsOwn())
}

// meetText follows the names in a string. A sentence names classes for a reader, unless it may be an expression.
func (p *Program) meetText(text string, at Namer, from shortest.Node, mayBeExpression bool) {
	if !mayBeExpression && strings.Count(text, " ") > 1 && !strings.ContainsAny(text, "=<(") {
		return
	}
	if !strings.ContainsAny(text, " (") && strings.Count(text, "/") > 1 {
		p.meetWord(code.Dotted(strings.TrimSuffix(strings.TrimPrefix(text, "/"), ".class")), at, from)
	}
	for _, word := range jar.Words(text) {
		p.meetWord(word, at, from)
	}
}

// meetWord follows a word that may name a class, a member of one, a package or a method.
func (p *Program) meetWord(word string, at Namer, from shortest.Node) {
	// A class may load its neighbour by the name of their package and a word.
	if at.Method != nil && word != "" && (word[0] <= 'Z' || strings.Contains(word, ".")) {
		if c := p.classes[code.PackageOf(at.Method.Class.Name)+"."+word]; c != nil && at.Method.Definition.reflectiveCalls().loads {
			p.name(c, from, at.Line)
		}
	}
	if !strings.Contains(word, ".") {
		if at.Method != nil || !slices.Contains(proseEndings, path.Ext(at.File)) {
			p.meetIdentifier(word, from)
		}
		if c := p.classes[word]; c == nil || len(c.definitions) == 0 {
			return
		}
	}
	at.Dynamic = true
	if c, rest := p.classIn(word); c != nil {
		// A dependency's list of names, such as one to refuse, is no use of them.
		if at.Archive == nil || at.Method == nil || at.Method.Definition.reflectiveCalls().reflects {
			c.Namers = append(c.Namers, at)
		}
		p.name(c, from, at.Line)
		for member := range strings.SplitSeq(rest, ".") {
			p.meetIdentifier(member, from)
		}
		if at.Archive == nil && at.Method == nil { // a command or a build script may start it
			for _, m := range p.lookup(c, selector{"main", "([Ljava/lang/String;)V", 1}) {
				p.call(from, m, 0, reflected)
			}
		}
		return
	} else if at.Archive == nil {
		// It may be a package to scan, or a chain of properties and methods in a template.
		if at.Method != nil {
			p.scan(word, from)
		}
		for member := range strings.SplitSeq(word, ".") {
			p.meetIdentifier(member, from)
		}
	}
	if at.Method != nil && strings.Count(word, ".") > 1 {
		p.meetPrefix(word, at, from)
	}
}

// classIn returns the class that a dotted word starts with, and the rest of the word. In a
// binary file the length of a name, or a descriptor's L, may stand before it as a letter.
func (p *Program) classIn(word string) (*Class, string) {
	for _, word := range []string{word, word[1:]} {
		for end := len(word); end > 0; end = strings.LastIndexByte(word[:end], '.') {
			if c := p.classes[word[:end]]; c != nil && len(c.definitions) > 0 && (end == len(word) || strings.Contains(word[:end], ".")) {
				for end < len(word) {
					member, _, _ := strings.Cut(word[end+1:], ".")
					inner := p.classes[c.Name+"$"+member]
					if inner == nil || len(inner.definitions) == 0 {
						break
					}
					c, end = inner, end+1+len(member)
				}
				return c, word[end:]
			}
		}
	}
	return nil, ""
}

func (p *Program) meetIdentifier(word string, from shortest.Node) {
	if word = strings.Trim(word, "$"); word == "" || p.IsNamedInText(word) {
		return
	}
	p.words[word] = from
	for _, m := range p.members[word] {
		if m.Definition.IsOwn() || p.hasItsClasses(m.Annotations) {
			p.call(from, m, 0, spelled)
		}
	}
	for _, c := range p.derived[word] {
		p.name(c, from, 0)
	}
}

// meetPrefix takes a string to be the start of names that are finished at run time, if it names a package that is not only compared.
func (p *Program) meetPrefix(word string, at Namer, from shortest.Node) {
	if !at.Method.Definition.reflectiveCalls().loads {
		return
	}
	for _, c := range p.WithPrefix(word) {
		if rest := strings.TrimPrefix(c.Name[len(word):], "."); !strings.Contains(rest, ".") {
			p.name(c, from, at.Line)
		}
	}
}

// declareClass records what a loaded class's declaration names.
func (p *Program) declareClass(c *Class, d *Definition) {
	if d.IsJDK() {
		return
	}
	at := Namer{Archive: d.Archive, File: d.Path, Line: d.Line}
	for _, super := range append([]string{d.Super}, d.Interfaces...) {
		if super != "" && super != code.Object {
			p.Class(super).Namers = append(p.Class(super).Namers, at)
		}
	}
	p.declareTypes(d.Declaration, "", at)
	for _, f := range d.Fields {
		if d.IsOwn() || len(f.Annotations) > 0 {
			at.Line = max(f.Line, d.Line)
			p.declareTypes(f.Declaration, f.Descriptor, at)
		}
		if f.Constant != "" && d.IsOwn() {
			p.meetText(f.Constant, at, c.loaded, true)
		}
	}
	for _, m := range d.Methods {
		if m.Flags.Has(code.Abstract) && (d.IsOwn() || len(m.Annotations) > 0) {
			p.declare(m)
		}
	}
}

func (p *Program) declare(m *Method) {
	if !m.Definition.IsOwn() && len(m.Annotations)+len(m.Parameters) == 0 {
		return
	}
	at := Namer{Archive: m.Definition.Archive, File: m.Definition.Path, Line: max(m.Line, m.Definition.Line), Method: m}
	p.declareTypes(m.Declaration, m.Descriptor, at)
	for _, annotations := range m.Parameters {
		p.declareTypes(code.Declaration{Annotations: annotations}, "", at)
	}
}

func (p *Program) declareTypes(d code.Declaration, descriptor string, at Namer) {
	for name := range code.ClassesIn(descriptor + d.Signature) {
		if name != "java.lang.String" && name != code.Object {
			p.Class(name).Namers = append(p.Class(name).Namers, at)
		}
	}
	for i := range d.Annotations {
		at.Annotation = &d.Annotations[i]
		for _, name := range p.Annotations(d.Annotations[i : i+1]) {
			p.Class(name).Namers = append(p.Class(name).Namers, at)
		}
	}
}
