// Package version holds the version that the Makefile and the Dockerfile stamp
// into every binary.
package version

// Version is the release, such as v0.1.0. The linker sets it; a plain
// `go build` leaves it as it is here.
var Version = "dev"
