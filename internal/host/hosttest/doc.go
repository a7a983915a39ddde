// Package hosttest boots real hosts for integration tests: clones of one
// Debian root, each with its own systemd, sshd and network namespace.
//
// It needs root, and the image that `make host-image` builds, named by
// SALVE_TEST_IMAGE. A host shares this machine's kernel, but a reboot gives it
// a new boot id. It has no network but its own loopback. Everything is cleaned
// up when the test ends, or when its process dies.
package hosttest
