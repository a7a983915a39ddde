// Package frameworks knows by which functions and types an attacker's data comes into
// a Go program. Each framework is one file of data in the folder models.
package frameworks

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Kind says what an entry point takes in. The first three are also the routes that a note may name.
type Kind string

// The kinds.
const (
	HTTP      Kind = "http"
	WebSocket Kind = "websocket"
	RPC       Kind = "rpc"
	Socket    Kind = "socket"
	Queue     Kind = "queue"
	Command   Kind = "command"
	Library   Kind = "library"
)

// A Role says what a framework's function does.
type Role uint8

// The roles.
const (
	None       Role = iota
	Serves          // it answers clients until the program ends
	Routes          // it registers the functions that it is given as handlers
	Middleware      // it does so for every route
	Services        // it registers the methods of its last argument
	Groups          // it returns a router below a prefix, or hands one to a function
	Methods         // it limits a route to some HTTP methods
	Receives        // it returns a client's connection or message
	Reads           // it returns a part of the request that is being answered
	Setup           // a server calls it before the first client comes
)

// A model names functions as "F", "T.M" or "*.M", in any major version of its packages.
type model struct {
	Kind     Kind
	Packages []string
	// Handler names the types of a handler's first parameters. The last is the request.
	Handler []string

	Serves, Routes, Middleware, Services, Groups, Methods, Receives, Reads, Setup []string

	roles map[string]Role
}

//go:embed models/*.json
var files embed.FS

// models panics on a bad file, which is a fault of the build that the tests catch.
var models = sync.OnceValue(func() map[string]*model {
	byPackage := map[string]*model{}
	entries, _ := files.ReadDir("models") // it is embedded
	for _, entry := range entries {
		text, _ := files.ReadFile("models/" + entry.Name())
		m, decoder := &model{roles: map[string]Role{}}, json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(m); err != nil {
			panic(fmt.Errorf("%s: %w", entry.Name(), err))
		}
		for role, names := range map[Role][]string{
			Serves: m.Serves, Routes: m.Routes, Middleware: m.Middleware, Services: m.Services,
			Groups: m.Groups, Methods: m.Methods, Receives: m.Receives, Reads: m.Reads, Setup: m.Setup,
		} {
			for _, name := range names {
				m.roles[name] = role
			}
		}
		for _, path := range m.Packages {
			byPackage[path] = m
		}
	}
	return byPackage
})

var majorVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[/.]v\d+(/|$)`) })

// Unversioned returns an import path without its major version.
func Unversioned(path string) string {
	if !strings.Contains(path, "/v") && !strings.Contains(path, ".v") {
		return path
	}
	return majorVersion().ReplaceAllString(path, "$1")
}

func modelOf(object types.Object) *model {
	if object.Pkg() == nil {
		return nil
	}
	return models()[Unversioned(object.Pkg().Path())]
}

// Has reports whether an object belongs to a framework.
func Has(object types.Object) bool { return modelOf(object) != nil }

// RoleOf returns what a function or an interface's method does. It takes nil.
func RoleOf(fn *types.Func) (Role, Kind) {
	if fn == nil {
		return None, ""
	}
	m := modelOf(fn)
	if m == nil {
		return None, ""
	}
	role := m.roles[Name(fn)]
	if role == None && fn.Signature().Recv() != nil {
		role = m.roles["*."+fn.Name()]
	}
	return role, m.Kind
}

// Name returns "F" for a function, and "T.M" for a method.
func Name(fn *types.Func) string {
	if receiver := fn.Signature().Recv(); receiver != nil {
		if owner := TypeName(receiver.Type()); owner != nil {
			return owner.Name() + "." + fn.Name()
		}
	}
	return fn.Name()
}

// TypeName returns the name of a type or of what it points to, or nil.
func TypeName(t types.Type) *types.TypeName {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Obj()
	}
	return nil
}

// Request returns the parameter by which a function is handed a request, or nil.
func Request(signature *types.Signature) (*types.Var, Kind) {
	params := slices.Collect(signature.Params().Variables())
	for i, param := range params {
		name := TypeName(param.Type())
		if name == nil {
			continue
		}
		m := modelOf(name)
		if m == nil || len(m.Handler) == 0 || len(params) < i+len(m.Handler) {
			continue
		}
		if slices.EqualFunc(params[i:i+len(m.Handler)], m.Handler, func(p *types.Var, wanted string) bool {
			other := TypeName(p.Type())
			return other != nil && other.Pkg() == name.Pkg() && other.Name() == wanted
		}) {
			return params[i+len(m.Handler)-1], m.Kind
		}
	}
	return nil, ""
}
