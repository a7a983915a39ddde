package codebase

import "regexp"

// givesVersion matches a line that sets a version. Packages have names such as
// jsonwebtoken, which would otherwise make it look like a secret.
var givesVersion = regexp.MustCompile(`(?i)token["']?\s*[=:<>~]+\s*["']?[\^~<>=]*\d+\.\d+`)

// Masked returns a line of a dependency file with its secrets masked.
func (c *Codebase) Masked(line string) string {
	if !givesVersion.MatchString(line) {
		line = maskCredentials("", line)
	}
	return Mask(line, c.config.Secrets)
}
