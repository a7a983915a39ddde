// Package framework holds what Java's frameworks do by convention, as one TOML file for each.
//
// A name that ends in "*" stands for all that start so. One that starts with "jakarta." stands for its "javax." form too.
package framework

import (
	"embed"
	"io/fs"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

//go:embed *.toml
var files embed.FS

// Conventions are those of all the frameworks.
type Conventions struct {
	Entries    []Entry     `toml:"entry"`
	Generators []Generator `toml:"generator"`
	// Routes are the annotations on a class that give the start of its methods' paths.
	Routes Names
	// Requests are the types that hold what a client sent. A method of the project's that takes one is an entry point.
	// A method among them gives a client's connection.
	Requests Names
	// Supplied are the types and annotations of the parameters that a framework fills from elsewhere than the request.
	Supplied Names
	// Settings are the annotations that fill a field, a parameter or a whole class from the operator's settings.
	Settings Names
	// Trusted are the classes and methods whose results hold nothing but their arguments and the operator's settings and files.
	Trusted Names
	// Opens are the classes and methods that read what their arguments only name, such as a file. None is trusted.
	Opens Names
	// Configured are the methods that look up one of the operator's settings by its key.
	Configured Names
	// Digests are the classes and methods whose results keep none of their arguments' text.
	Digests Names
	// Printers are the classes that only write out what they are given.
	Printers Names
	// Numbers are the classes whose instances carry no text.
	Numbers Names
	// Passive are the annotations that check or wrap a member, and neither call nor fill it.
	Passive Names
	// Clients are the annotations of the types whose mappings describe requests to send, and Controllers of those that serve them.
	Clients, Controllers Names
	// Packaged are the classes and methods that give a file of the class path, whatever its name.
	Packaged Names
	// Components are the annotations of the classes that a container makes and wires, and that no request is bound to.
	Components Names
	// Inert are the annotations that no running program acts on.
	Inert Names
	// Scans are the annotations that name packages to be searched for annotated classes. With none named, it is their class's own.
	Scans Names
	// Discovered are the annotations and supertypes for which a container searches every jar.
	Discovered Names
	// BeanArchives are the resources that hand all of a jar's classes to a container.
	BeanArchives Names `toml:"bean_archives"`
	// NeedsClass are the annotations that keep their class or method out of use unless the classes that they name are there.
	NeedsClass Names `toml:"needs_class"`
	// OnlyTests are the annotations whose classes are only looked for, and never made.
	OnlyTests Names `toml:"only_tests"`
	// Inspects are the methods that take a class and run none of it.
	Inspects Names
	// Hooks are the names of the methods that are looked up by convention.
	Hooks Names
	// Loads are the methods that load a class by a name, which is their first argument that is text.
	Loads Names
	// Deserializes are the methods that make whatever classes their input names.
	Deserializes Names
	// BuildServices are the services that only a compiler loads.
	BuildServices Names `toml:"build_services"`
}

// An Entry is one kind of entry point.
type Entry struct {
	// Kind is "http", "websocket", "rpc", "socket" or "queue".
	Kind string
	// Annotations mark such methods, each with the word for it in a route's name.
	Annotations map[string]string
	// Overrides are the types whose methods are entry points where the project overrides them, and Except those of their methods that are not.
	Overrides, Except Names
	// Models are the types of the parameters that come from the request only if an annotation says so.
	Models Names
}

// A Generator is a tool that writes source during a build.
type Generator struct {
	// Marks are the words by which a build script names it.
	Marks []string
	// Uses are patterns for the packages that its output may call.
	Uses []string
}

// Names is a set of dotted names.
type Names []string

// Has reports whether a name is one of the set.
func (n Names) Has(name string) bool {
	rest, legacy := strings.CutPrefix(name, "javax.")
	for _, known := range n {
		wanted := name
		if after, both := strings.CutPrefix(known, "jakarta."); both && legacy {
			known, wanted = after, rest
		}
		if start, open := strings.CutSuffix(known, "*"); known == wanted || open && strings.HasPrefix(wanted, start) {
			return true
		}
	}
	return false
}

// Verb returns the word for an annotation that marks an entry point of this kind.
func (e Entry) Verb(annotation string) (verb string, marks bool) {
	if rest, legacy := strings.CutPrefix(annotation, "javax."); legacy {
		annotation = "jakarta." + rest
	}
	verb, marks = e.Annotations[annotation]
	return verb, marks
}

// All returns the conventions. It panics on a bad file, which is a fault of the build that the tests catch.
var All = sync.OnceValue(func() *Conventions {
	all := &Conventions{}
	names, _ := fs.Glob(files, "*.toml") // the pattern is sound
	for _, name := range names {
		text, _ := files.ReadFile(name)
		var one Conventions
		if err := toml.NewDecoder(strings.NewReader(string(text))).DisallowUnknownFields().Decode(&one); err != nil {
			panic(name + ": " + err.Error())
		}
		all.Entries, all.Generators = append(all.Entries, one.Entries...), append(all.Generators, one.Generators...)
		for i, list := range all.lists() {
			*list = append(*list, *one.lists()[i]...)
		}
	}
	return all
})

func (c *Conventions) lists() []*Names {
	return []*Names{&c.Routes, &c.Requests, &c.Supplied, &c.Settings, &c.Trusted, &c.Packaged, &c.Components, &c.Inert, &c.Scans, &c.Discovered, &c.BeanArchives,
		&c.NeedsClass, &c.OnlyTests, &c.Inspects, &c.Hooks, &c.Loads, &c.Deserializes, &c.BuildServices,
		&c.Opens, &c.Configured, &c.Digests, &c.Printers, &c.Numbers, &c.Passive, &c.Clients, &c.Controllers}
}
