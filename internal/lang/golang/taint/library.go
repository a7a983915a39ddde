package taint

import (
	"go/types"
	"path"
	"slices"
	"strings"

	"salve/internal/lang/golang/frameworks"
)

// An effect is what a function does with data, where its body is not read.
type effect uint8

const (
	unmodelled   effect = iota
	passesOn            // what it returns or writes is made of its operands
	readsSetting        // it gives the environment or the configuration
	readsFlag           // it gives an option of the command line
	readsInput          // it gives the command line's other words
	readsFile           // it gives the file that its first argument names
	writesFile          // it writes a file that one of its arguments names
	fetches             // it gives what the server at an address answers
	receives            // it gives what a client sends
)

// effects holds those of single functions, as "path.F" or "path.T.M", and those of
// whole packages. No path has a major version.
var effects = map[effect][]string{
	passesOn: {
		"bufio", "bytes", "cmp", "compress/flate", "compress/gzip", "compress/zlib", "embed", "encoding/base32", "encoding/base64",
		"encoding/csv", "encoding/gob", "encoding/hex", "encoding/json", "encoding/pem", "encoding/xml", "fmt", "html", "io", "io/fs",
		"io/ioutil.ReadAll", "io/ioutil.NopCloser", "log", "log/slog", "maps", "mime", "mime/multipart", "net.JoinHostPort", "net.SplitHostPort",
		"net/http", "net/textproto", "net/url", "os.File.Close", "os.File.Read", "path", "path/filepath", "regexp", "slices", "sort", "strconv", "strings",
		"gopkg.in/yaml", "go.yaml.in/yaml", "sigs.k8s.io/yaml", "github.com/BurntSushi/toml", "github.com/pelletier/go-toml",
	},
	readsSetting: {
		"os.Getenv", "os.LookupEnv", "os.Environ", "os.ExpandEnv", "os.Getwd", "os.Executable", "os.Hostname", "os.UserHomeDir", "os.UserConfigDir",
		"github.com/caarlos0/env",
	},
	readsFlag: {
		"flag", "github.com/spf13/pflag", "github.com/spf13/viper", "github.com/spf13/cobra.Command.Flags", "github.com/spf13/cobra.Command.PersistentFlags",
		"github.com/urfave/cli", "gopkg.in/alecthomas/kingpin", "github.com/alecthomas/kingpin",
	},
	readsInput: {
		"flag.Arg", "flag.Args", "flag.FlagSet.Arg", "flag.FlagSet.Args", "github.com/spf13/pflag.Arg", "github.com/spf13/pflag.Args",
		"github.com/spf13/pflag.FlagSet.Arg", "github.com/spf13/pflag.FlagSet.Args", "github.com/urfave/cli.Context.Args", "github.com/urfave/cli.Command.Args",
		"fmt.Scan", "fmt.Scanf", "fmt.Scanln",
	},
	readsFile: {"os.ReadFile", "os.Open", "io/ioutil.ReadFile"},
	writesFile: {
		"os.WriteFile", "os.Create", "os.OpenFile", "os.Rename", "io/ioutil.WriteFile",
		"github.com/gin-gonic/gin.Context.SaveUploadedFile", "github.com/gofiber/fiber.Ctx.SaveFile",
	},
	fetches: {
		"net/http.Get", "net/http.Head", "net/http.Post", "net/http.PostForm", "net/http.Client.Get", "net/http.Client.Head", "net/http.Client.Post",
		"net/http.Client.PostForm", "net/http.Client.Do", "net/http.Transport.RoundTrip", "net/http.RoundTripper.RoundTrip",
		"net.Dial", "net.DialTimeout", "net.Dialer.Dial", "net.Dialer.DialContext", "crypto/tls.Dial", "crypto/tls.DialWithDialer",
	},
	// These read what their packages' other functions do not.
	unmodelled: {
		"net/http.Dir.Open", "net/http.FileSystem.Open", "net/http.CookieJar.Cookies", "path/filepath.Glob", "path/filepath.EvalSymlinks", "io.Pipe",
		"github.com/BurntSushi/toml.DecodeFile",
	},
}

// loaders are the names of the packages that fill a struct from the environment and from configuration files. They are often forked.
var loaders = []string{"cleanenv", "configor", "envconfig", "go-envconfig"}

// addresses names the parameters that hold an address, in the functions that fetch one or make a request for it.
var addresses = []string{"url", "req", "address", "addr"}

// hostKeepers are the functions whose result has the host of their first operand.
var hostKeepers = []string{
	"net/url.Parse", "net/url.ParseRequestURI", "net/url.JoinPath", "net/url.URL.String", "net/url.URL.JoinPath", "net.JoinHostPort",
	"net/http.Request.WithContext", "net/http.Request.Clone", "strings.TrimSpace", "strings.TrimSuffix", "strings.TrimRight",
}

// hostFields are the fields of a request and of a URL that decide where it goes.
var hostFields = []string{"URL", "Host", "Scheme", "Opaque"}

// A function whose name starts with one of writesFirst writes to its first operand, and with one of writesRest to the others.
var (
	writesFirst = strings.Fields("Write Fprint Copy Set Add Insert ReadFrom Reset UnmarshalBinary UnmarshalJSON UnmarshalText")
	writesRest  = strings.Fields("Read Unmarshal Decode Scan Sscan Fscan Bind ShouldBind MustBind BodyParser QueryParser Parse")
)

func (t *Tracer) effectOf(fn *types.Func) effect {
	if fn == nil || fn.Pkg() == nil {
		return unmodelled
	}
	found, known := t.effects[fn]
	if known {
		return found
	}
	if slices.Contains(loaders, path.Base(frameworks.Unversioned(fn.Pkg().Path()))) {
		found = readsSetting
	}
	for _, name := range []string{frameworks.Unversioned(fn.Pkg().Path()), nameOf(fn)} {
		for e, names := range effects {
			if slices.Contains(names, name) {
				found = e
			}
		}
	}
	if role, _ := frameworks.RoleOf(fn); role == frameworks.Receives || role == frameworks.Reads {
		found = receives
	}
	t.effects[fn] = found
	return found
}

func nameOf(fn *types.Func) string {
	return frameworks.Unversioned(fn.Pkg().Path()) + "." + frameworks.Name(fn)
}

// writesTo reports whether a function's name says that it writes to one of its operands.
func writesTo(fn *types.Func, operand int) bool {
	if fn == nil {
		return false
	}
	prefixes := writesRest
	if operand == 0 {
		prefixes = writesFirst
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return len(fn.Name()) >= len(prefix) && strings.EqualFold(fn.Name()[:len(prefix)], prefix)
	})
}
