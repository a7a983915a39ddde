// Package patch times `salve patch` on real test hosts. Its benchmark needs root
// and the integration build tag: see make/hosts.mk and docs/figures.md.
package patch
