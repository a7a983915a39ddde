//go:build integration && linux

package store

import (
	"strings"
	"testing"

	"salve/internal/store/storetest"
)

func TestPostgres(t *testing.T) {
	server := storetest.Start(t)
	suite(t, func(t *testing.T) string { return server.Database(t) })

	wrong := strings.Replace(server.Database(t), storetest.Password, "hunter2", 1)
	if _, err := Open(t.Context(), wrong); err == nil || !strings.Contains(err.Error(), "password authentication failed") || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("with a wrong password: %v", err)
	}
}
