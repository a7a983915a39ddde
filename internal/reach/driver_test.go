package reach_test

import (
	"context"
	"strings"
	"testing"

	"salve/internal/reach"
	"salve/internal/vuln"
)

type faultyFrontEnd struct{ reach.FrontEnd }

func (faultyFrontEnd) Units(context.Context, reach.Project, []vuln.Finding) ([]reach.Unit, error) {
	panic("out of range")
}

func TestAFaultOfAFrontEndIsAnError(t *testing.T) {
	driver := &reach.Driver{FrontEnd: faultyFrontEnd{}}
	verdicts, err := driver.Analyze(t.Context(), reach.Project{}, make([]vuln.Finding, 1))
	if verdicts != nil || err == nil || !strings.Contains(err.Error(), "out of range") {
		t.Errorf("got %v, %v", verdicts, err)
	}
}
