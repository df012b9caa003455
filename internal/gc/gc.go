// Package gc lets a short command finish without a garbage collection.
//
// The client's libraries allocate nearly 4 MB as they start, which is where the
// first collection falls. A collection costs a tenth of an install's time, and
// 3 MB for its own records.
package gc

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// untilFirst is the GOGC that moves the first collection from 4 MB to 20 MB.
const untilFirst = 500

var resume = func() {}

// Postpone puts off the first collection, unless GOGC is set. Call it only while packages initialise.
func Postpone() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(untilFirst)
	resume = sync.OnceFunc(func() { debug.SetGCPercent(usual) })
	runtime.AddCleanup(new([32]byte), func(struct{}) { resume() }, struct{}{})
}

// Resume ends Postpone early, ahead of work that will need collections anyway.
func Resume() { resume() }
