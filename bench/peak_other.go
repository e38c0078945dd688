//go:build !linux

package main

// peakOf gives no figure, since only Linux lets a process reset its peak.
func peakOf(work func() error) (string, error) { return "-", work() }
