package web

import (
	"context"
	"time"

	"salve/internal/store"
)

const (
	trendPoints  = 60
	trendHorizon = 90 * 24 * time.Hour
)

// A point sums up the surveys that were current at a time.
type point struct {
	Time time.Time `json:"time"`
	store.Counts
}

// A trend has evenly spaced points, the last of which is the present.
type trend []point

func (s *server) trend(ctx context.Context, scope store.Scope, kind string) (trend, error) {
	surveys, err := s.Store.Surveys(ctx, scope)
	var wanted []store.Survey
	for _, survey := range surveys {
		if kind == "" || survey.Kind == kind {
			wanted = append(wanted, survey)
		}
	}
	return trendOf(wanted, time.Now()), err
}

// trendOf takes surveys, the oldest first. It starts at the first, or at the horizon.
func trendOf(surveys []store.Survey, now time.Time) trend {
	points := trend{}
	if len(surveys) == 0 {
		return points
	}
	span := max(min(now.Sub(surveys[0].Taken), trendHorizon), 0)
	current := map[[2]string]store.Counts{}
	var sum store.Counts
	for left := trendPoints - 1; left >= 0; left-- {
		at := now.Add(-span / (trendPoints - 1) * time.Duration(left))
		// The last point also takes what a clock that runs ahead has dated.
		for ; len(surveys) > 0 && (left == 0 || !surveys[0].Taken.After(at)); surveys = surveys[1:] {
			key := [2]string{surveys[0].Kind, surveys[0].Subject}
			was, is := current[key], surveys[0].Counts
			current[key] = is
			sum.Exploitable += is.Exploitable - was.Exploitable
			sum.Undecided += is.Undecided - was.Undecided
			sum.Pending += is.Pending - was.Pending
			sum.Closed += is.Closed - was.Closed
			sum.Unchecked += is.Unchecked - was.Unchecked
		}
		points = append(points, point{at.UTC().Truncate(time.Second), sum})
	}
	return points
}

// Now returns the last point.
func (t trend) Now() point {
	if len(t) == 0 {
		return point{}
	}
	return t[len(t)-1]
}

// Peak is the most findings that were ever open.
func (t trend) Peak() (peak int) {
	for _, p := range t {
		peak = max(peak, p.Open())
	}
	return peak
}

// A column is a point as a chart draws it, in hundredths of the chart's height.
type column struct {
	point
	Blocks []block
}

type block struct {
	Standing  store.Standing
	Top, Size float64
}

// Columns stacks each point's open findings, the most urgent at the bottom.
func (t trend) Columns() []column {
	columns, scale := make([]column, len(t)), 100/float64(max(t.Peak(), 1))
	for i, p := range t {
		columns[i].point = p
		top := 100.0
		for j, n := range []int{p.Exploitable, p.Pending, p.Undecided} {
			if size := scale * float64(n); n > 0 {
				top -= size
				columns[i].Blocks = append(columns[i].Blocks, block{store.OpenStandings[j], top, size})
			}
		}
	}
	return columns
}
