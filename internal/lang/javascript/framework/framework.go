// Package framework holds what JavaScript's frameworks and platforms do by convention, as
// data: where an attacker's requests enter a project, and what else its data comes from.
package framework

import (
	"cmp"
	"embed"
	"io/fs"
	"slices"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

//go:embed models/*.toml
var files embed.FS

// A Model describes one framework. Its symbols are written as those of a note's clauses are,
// and a global's start with "global".
type Model struct {
	// Packages are those that it is imported as. A model with none applies to every project.
	Packages []string
	// Wraps names the package whose requests and responses it hands on.
	Wraps string
	// NestedQuery is set if a query string can make objects, as a[b]=c does.
	NestedQuery bool `toml:"nested_query"`

	Routes     []Route     `toml:"route"`
	Files      []File      `toml:"file"`
	Decorators []Decorator `toml:"decorator"`
	// Inputs gives the role of a parameter by the name of its decorator.
	Inputs map[string]Role
	// Injectors are the exports that only make a class's instance, and hand it to other classes.
	Injectors []string

	// Texts and Objects are the symbols that hold an attacker's data, as [Text] and as [Data].
	Texts, Objects []string
	// Settings are the packages that read the operator's settings. The results of Pure ones are
	// made of their arguments alone, and those of Stores may come from anywhere in the program.
	Settings, Pure, Stores []string
	// Validators are the packages that check a request against a schema.
	Validators []string
	// Tools are the programs that only an operator gives input to.
	Tools []string

	// Generates is set if it writes the code that runs, so that no import shows what is used. Build holds
	// patterns for those of its dependencies that only serve its build, beside all bundlers and their
	// plugins. Runtime names the packages that ship though only those, or the project, ask for them.
	Generates      bool
	Build, Runtime []string
	// AutoImports are the files whose exports other files use with no import.
	AutoImports []string `toml:"auto_imports"`
	// Renders is set if it runs components on the server as well as in a browser.
	Renders bool
	// Mounts are the calls that start an application in a page, and Pages the files that its bundler starts from.
	Mounts, Pages []string
	// DevServers are the commands that start a development server, without their options.
	DevServers []string `toml:"dev_servers"`
}

// A Role says what a parameter is given. The empty Role says nothing.
type Role string

// The roles.
const (
	// Request has some properties that are the attacker's.
	Request Role = "request"
	// Data is all the attacker's, and may be an object.
	Data Role = "data"
	// Text is all the attacker's, and holds only strings.
	Text Role = "text"
)

// An Entry says how a function is called from outside.
type Entry struct {
	// Kind is a note's route, or "message" for a queue's or a page's, which no note asks for.
	Kind string
	// Params gives each parameter's role.
	Params []Role
}

// A Route gives the calls that register the functions among their arguments.
type Route struct {
	Entry
	// Methods are the last names of those calls. If Of is set, they count only on what comes from one of those exports.
	Methods, Of []string
	// Events and Ignored are what the first argument must and must not be.
	Events, Ignored []string
	// Options are those that may hold a handler.
	Options []string
}

// A File gives the exports that a framework calls, in files that fit its patterns.
type File struct {
	Entry
	Patterns []string
	// Exports is empty if all count. A dot leads to an export's method, and * to any.
	Exports []string
	// Directive, if set, is one that the function or its file must have.
	Directive string
}

// A Decorator makes entry points of the methods that it decorates, or if Methods is set, of those of a class that it decorates.
type Decorator struct {
	Entry
	Names, Methods []string
}

// Models returns every model. It panics on a bad file, which is a fault of the build that the tests catch.
var Models = sync.OnceValue(func() (all []*Model) {
	names, _ := fs.Glob(files, "models/*.toml") // the pattern is sound
	for _, name := range names {
		m := &Model{}
		file, err := files.Open(name)
		if err == nil {
			err = toml.NewDecoder(file).DisallowUnknownFields().Decode(m)
		}
		if err != nil {
			panic(name + ": " + err.Error())
		}
		all = append(all, m)
	}
	return all
})

var byPackage = sync.OnceValue(func() map[string]*Model {
	all := map[string]*Model{}
	for _, m := range Models() {
		for _, name := range m.Packages {
			all[name] = m
		}
	}
	return all
})

var none = &Model{}

// Of returns the model of a package. It is empty if there is none.
func Of(pkg string) *Model { return cmp.Or(byPackage()[pkg], none) }

// Lists reports whether a list of any model has a name.
func Lists(list func(*Model) []string, name string) bool {
	return slices.ContainsFunc(Models(), func(m *Model) bool { return slices.Contains(list(m), name) })
}
