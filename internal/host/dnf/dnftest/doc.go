// Package dnftest turns a test host into an RPM host with real, signed packages
// and errata. Its repository holds only the new versions, as mirrors do. All of
// it needs the integration build tag.
package dnftest
