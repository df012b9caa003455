package startup

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// untilFirst is the GOGC that moves the first collection from 4 MB to 20 MB.
const untilFirst = 500

var resumeGC = func() {}

// postponeGC lets a short command finish without a collection, unless GOGC is set. One
// costs a tenth of an install's time, and 3 MB for its own records.
func postponeGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(untilFirst)
	resumeGC = sync.OnceFunc(func() { debug.SetGCPercent(usual) })
	runtime.AddCleanup(new([32]byte), func(struct{}) { resumeGC() }, struct{}{})
}

// ResumeGC ends the wait for the first collection, ahead of work that will need collections anyway.
func ResumeGC() { resumeGC() }
