// Package startup puts off the work that Go would do before main, and that most
// commands have no use for. It is a third of the time that they take to start.
package startup

import "sync"

// A Library is a package whose initialisation can wait until its first use. No
// other package may use it while initialising, and we must call Need before we do.
type Library struct {
	postponed func() // nil if it started in the usual way
	once      sync.Once
}

var (
	// JSONSchema compiles the metaschemas of five drafts.
	JSONSchema Library
	// Govalidator compiles some fifty patterns. sigstore-go brings it in, for one of them.
	Govalidator Library
)

// Need finishes the library's initialisation, if that was put off.
func (l *Library) Need() {
	if l.postponed != nil {
		l.once.Do(l.postponed)
	}
}

// Postpone puts off the libraries and the first garbage collection. It is for
// a program that uses those libraries only through our packages, and must be
// called while packages initialise.
func Postpone() {
	postponeGC()
	postponeLibraries()
}
