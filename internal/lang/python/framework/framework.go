// Package framework holds what Python's frameworks do by convention, as data: where an
// attacker's requests enter a project, and the types of what a framework hands to it.
package framework

import (
	"embed"
	"io/fs"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

//go:embed models/*.toml
var files embed.FS

// A Model describes one framework. Dotted names that a release lacks are ignored.
type Model struct {
	// Modules are its top-level modules. It applies if one is loaded, or if there are none.
	Modules []string
	Entries []Entry `toml:"entry"`
	// Listeners are the calls that start an HTTP server, by their last names.
	Listeners []string
	// Request holds the classes of whatever is called "request".
	Request []string
	// Forms are classes whose instances fill themselves from the request.
	Forms []string
	// Validators are the methods that return their arguments' data in another shape.
	Validators []string
	// Injectors are the calls that have the framework run a function for a handler, and
	// Inputs those which, as a parameter's default, fill it from the request.
	Injectors, Inputs []string
	// Settings are the variables, attributes and classes that hold the operator's settings.
	Settings []string
	Types    []Type `toml:"type"`
}

// A Kind says who can use an entry point.
type Kind string

// The kinds. Those that notes can ask for are spelled as there.
const (
	HTTP      Kind = "http"
	WebSocket Kind = "websocket"
	RPC       Kind = "rpc"
	// Message is a task, an event or a socket's data.
	Message Kind = "message"
	// Operator is a service's management command, which no attacker runs.
	Operator Kind = "operator"
)

// An Entry gives the ways in which a project's functions become entry points of one kind.
type Entry struct {
	Kind Kind
	// Label starts the name of one that has no HTTP method, as in "task send_mail".
	Label string
	// Method is the HTTP method of a route that names none.
	Method string
	// Decorators register what they decorate, and Registrars the functions and classes among
	// their arguments. Both go by their last name, or their last two, and take a path first, if any.
	Decorators, Registrars []string
	// Bases are the classes whose subclasses' methods are called, all or only Methods.
	Bases, Methods []string
	// Parameters are the names by which a function that nothing registers starts its own.
	Parameters []string
}

// A Type says what a framework's reflection gives: Variable, or else the Attributes and the
// results of the Methods of the class Of, are instances of Is. With Of alone, its own
// instances stand in for those of Is.
type Type struct {
	Variable, Of, Is    string
	Attributes, Methods []string
}

// Models returns every model. It panics on a bad file, which is a fault of the build that the tests catch.
var Models = sync.OnceValue(func() (all []Model) {
	names, _ := fs.Glob(files, "models/*.toml") // the pattern is sound
	for _, name := range names {
		var m Model
		file, err := files.Open(name)
		if err == nil {
			err = toml.NewDecoder(file).DisallowUnknownFields().Decode(&m)
		}
		if err != nil {
			panic(name + ": " + err.Error())
		}
		all = append(all, m)
	}
	return all
})
