// Package fleet measures rollouts and the dashboard at scale. Its benchmarks need
// the integration build tag: see make/fleet.mk and docs/figures.md.
package fleet
