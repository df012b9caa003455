// Package lategc puts off a program's first garbage collection, when imported.
//
// The client's libraries allocate nearly 4 MB as they start, which is where
// the first collection falls. A short command would spend a fifth of its time
// on it, just before it exits.
package lategc

import (
	"os"
	"runtime"
	"runtime/debug"
)

// untilFirst is the GOGC that moves the first collection from 4 MB to 10 MB.
const untilFirst = 250

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(untilFirst)
	runtime.AddCleanup(new([32]byte), func(usual int) {
		if chosen := debug.SetGCPercent(usual); chosen != untilFirst {
			debug.SetGCPercent(chosen) // the program has set its own since
		}
	}, usual)
}
