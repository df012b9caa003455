package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// A process is a running program's id. Its figures are Linux's, and 0 on other systems.
type process int

// proc returns the words after a marker in one of the files on the process.
func (p process) proc(file, marker string) []string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, file)) // other systems have none
	_, rest, _ := strings.Cut(string(data), marker)
	return strings.Fields(rest)
}

func number(words []string, i int) (n float64) {
	if i < len(words) {
		_, _ = fmt.Sscan(words[i], &n)
	}
	return n
}

// cpu returns the time that it has run for, with the children that have ended.
func (p process) cpu() (total time.Duration) {
	const user, childrenSystem, tick = 11, 14, 10 * time.Millisecond
	stat := p.proc("stat", ") ")
	for i := user; i <= childrenSystem; i++ {
		total += time.Duration(number(stat, i)) * tick
	}
	return total
}

func (p process) mib(field string) float64 { return number(p.proc("status", field+":"), 0) / 1024 }

func (p process) openFiles() int {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p)) // other systems have none
	return len(entries)
}

func (p process) usage() string {
	if p.mib("VmHWM") == 0 {
		return "memory and CPU are measured only on Linux"
	}
	return fmt.Sprintf("CPU %.1f s, peak %.0f MiB (now %.0f its own, %.0f of mapped files)", p.cpu().Seconds(), p.mib("VmHWM"), p.mib("RssAnon"), p.mib("RssFile"))
}

// forgetPeak makes the peak of its memory start again from what it holds now.
func (p process) forgetPeak() {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p), []byte("5"), 0) // else the peak is that of its whole life
}
