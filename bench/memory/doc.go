// Package memory measures tips and roles on real test hosts. Its benchmarks need
// root and the integration build tag: see make/harness.mk and docs/figures.md.
package memory
