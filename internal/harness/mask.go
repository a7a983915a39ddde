package harness

import (
	"slices"

	"salve/internal/secret"
)

// masked returns the event without secrets in the texts that may quote a command.
// Results, tips and prompts are all made from logged events, so this covers them too.
// Ids, facts, arguments and a skill's data stay exact, as a resumed run acts on them.
func (e Event) masked(secrets *secret.Masker) Event {
	e.Text, e.Failure = secrets.Output(e.Text), e.Failure.masked(secrets)
	if e.Verdict != nil {
		verdict := *e.Verdict
		verdict.Detail = secrets.Output(verdict.Detail)
		e.Verdict = &verdict
	}
	e.Items, e.Actions = slices.Clone(e.Items), slices.Clone(e.Actions)
	for i := range e.Items {
		item := &e.Items[i]
		item.Skip, item.Notes = item.Skip.masked(secrets), slices.Clone(item.Notes)
		for n, note := range item.Notes {
			item.Notes[n] = secrets.Output(note)
		}
	}
	for i := range e.Actions {
		e.Actions[i].Cause = secrets.Output(e.Actions[i].Cause)
	}
	return e
}

func (f *Failure) masked(secrets *secret.Masker) *Failure {
	if f == nil {
		return nil
	}
	masked := *f
	masked.Detail, masked.Output = secrets.Output(f.Detail), secrets.Output(f.Output)
	return &masked
}
