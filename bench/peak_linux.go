package main

// #include <malloc.h>
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/prometheus/procfs"
)

// peakOf returns by how much the process's resident size grows during some work, once free memory is given back.
// It misses what DuckDB reuses of its own buffers, and child processes.
func peakOf(work func() error) (string, error) {
	debug.FreeOSMemory()
	C.malloc_trim(0)
	self, err := procfs.Self()
	if err = cmp.Or(err, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)); err != nil { // which resets the peak
		return "", err
	}
	before, err := self.NewStatus()
	err = cmp.Or(err, work())
	after, afterErr := self.NewStatus()
	return fmt.Sprintf("%d MB", (max(after.VmHWM, before.VmRSS)-before.VmRSS)>>20), cmp.Or(err, afterErr)
}
