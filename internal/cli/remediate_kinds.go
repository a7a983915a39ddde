package cli

import (
	"context"
	"encoding/json"

	"salve/internal/terminal"
)

// A rebuilder makes a run's remediation again from the settings stored with it.
// Its targets are filled in by the caller.
type rebuilder func(ctx context.Context, settings json.RawMessage, console *terminal.Console) (remediation, error)

// rebuilders has one line for each kind of run that can be resumed or reverted.
var rebuilders = map[string]rebuilder{
	patchKind:  rebuildPatch,
	hardenKind: rebuildHarden,
	fixKind:    rebuildFix,
}
