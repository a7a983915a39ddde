package gotool

import (
	"testing"

	"salve/internal/download"
)

func TestAFailedTransferIsAFault(t *testing.T) {
	for message, want := range map[string]bool{
		`lib@v1.0.0: reading http://proxy.test/lib/@v/v1.0.0.zip: 503 Service Unavailable`: true,
		`lib@v1.0.0: Get "http://proxy.test/lib/@v/list": dial tcp: connection refused`:    true,
		`lib@v1.0.0: reading http://proxy.test/lib/@v/v1.0.0.info: 404 Not Found`:          false,
		`lib@v1.0.0: invalid version: unknown revision v1.0.0`:                             false,
	} {
		if download.IsFault(failure(message)) != want {
			t.Errorf("%s: want %t", message, want)
		}
	}
}
