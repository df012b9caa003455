//go:build !gc || go1.27

package startup

// With a compiler that inittask.go was not checked against, libraries start in the usual way.
func postponeLibraries() {}
