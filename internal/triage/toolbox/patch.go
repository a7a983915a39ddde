package toolbox

import (
	"context"
	"strings"

	"salve/internal/agent"
)

// A Proposer returns the diff that moves a dependency to a version, and remarks
// on it. It changes nothing, and its diff has no secrets.
type Proposer interface {
	Propose(ctx context.Context, name, pin string) (diff string, remarks []string, err error)
}

func (b *Box) proposePatch(ctx context.Context, args agent.Args, out *result) error {
	diff, remarks, err := b.Patches.Propose(ctx, args.String("package"), args.String("pin"))
	if err != nil {
		return err
	}
	for _, remark := range remarks {
		out.add("%s", remark)
	}
	for line := range strings.Lines(diff) {
		if !out.add("%s", strings.TrimSuffix(line, "\n")) {
			out.close("The diff is cut here, and cannot be applied; `salve fix --dry-run` prints a whole one.")
			break
		}
	}
	return nil
}
