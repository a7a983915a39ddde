package dotnet

import (
	"strings"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/version"
	"salve/internal/vuln"
)

// Ecosystem is that of NuGet's packages.
var Ecosystem = vuln.Define("NuGet", vuln.Rules{
	ParseVersion: version.OSVOrder("NuGet", version.Numeric),
	PURLType:     "nuget",
	Normalize:    strings.ToLower,
	Aliases:      []string{"dotnet", "dotnet-core"},
})

// Language is .NET's languages, with NuGet and Paket.
var Language = lang.Language{Ecosystem: Ecosystem, Open: lang.FilesOnly(inventory.Reader{Formats: inventory.Always(Formats), Installs: Installs})}
