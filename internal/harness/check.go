package harness

import (
	"context"
	"errors"
	"path/filepath"
)

// Check asks whether a target that the run has changed is still healthy. It
// changes nothing, logs nothing and takes no lock. If the target is unhealthy, the
// error is a [*Failure], whose suspects are among the kept items. Any other error
// means that it could not tell. A target that holds no change passes, and so does
// one that is no [Checker].
func (j *Job) Check(ctx context.Context, target string) error {
	history, err := j.History(ctx, target)
	if err != nil || len(history.kept) == 0 {
		return err
	}
	s := &session{History: history, job: j}
	system, err := j.Skill.Open(ctx, Session{
		Run: j.Run, Target: target, Dir: filepath.Join(j.Dir, s.digest()), ReadOnly: true,
		Baseline: s.baseline, Kept: s.Kept(), Note: func(string) {}, Warn: func(string) {},
	})
	if err != nil {
		return err
	}
	if checker, ok := system.(Checker); ok {
		err = checker.Check(ctx)
	}
	return errors.Join(err, system.Close())
}
