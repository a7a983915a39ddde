// Package all lists the languages that salve is built with.
package all

import (
	"salve/internal/lang"
	"salve/internal/lang/dotnet"
	"salve/internal/lang/golang"
	"salve/internal/lang/java"
	"salve/internal/lang/javascript"
	"salve/internal/lang/php"
	"salve/internal/lang/python"
	"salve/internal/lang/ruby"
	"salve/internal/lang/rust"
)

// Languages returns them in the order in which messages name them.
func Languages() lang.Set {
	return lang.Set{
		python.Language,
		javascript.Language,
		golang.Language,
		rust.Language,
		ruby.Language,
		java.Language,
		php.Language,
		dotnet.Language,
	}
}
