package gotool

import (
	"errors"
	"regexp"

	"salve/internal/download"
)

// transferFailed matches what the go command says of a proxy that is down or busy.
var transferFailed = regexp.MustCompile(`dial tcp|: (5\d\d|429|408) [A-Z]|i/o timeout|connection re(set|fused)|TLS handshake|x509: |unexpected EOF`)

// failure returns a message of the go command as an error, which
// [download.IsFault] recognises if a transfer failed.
func failure(message string) error {
	if transferFailed.MatchString(message) {
		return download.AsFault(errors.New(message))
	}
	return errors.New(message)
}
