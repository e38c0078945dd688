//go:build !amd64 || purego

package loops

import "unsafe"

// Prefetch is a hint to the processor, which only amd64 is given.
func Prefetch(unsafe.Pointer) {}
