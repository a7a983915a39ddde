package php

import (
	"strings"

	"salve/internal/inventory"
	"salve/internal/lang"
	"salve/internal/version"
	"salve/internal/vuln"
)

// Ecosystem is that of Composer's packages.
var Ecosystem = vuln.Define("Packagist", vuln.Rules{
	ParseVersion: version.OSVOrder("Packagist", version.Numeric),
	PURLType:     "composer",
	Normalize:    strings.ToLower,
	Aliases:      []string{"php-composer", "composer-vendor"},
})

// Language is PHP, with Composer.
var Language = lang.Language{Ecosystem: Ecosystem, Open: lang.FilesOnly(inventory.Reader{Formats: inventory.Always(Formats), Installs: Installs})}
