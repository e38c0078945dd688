//go:build !purego

package text

import (
	"golang.org/x/sys/cpu"

	"github.com/hivedriver/hive/internal/format/fetch"
	"github.com/hivedriver/hive/vector"
)

var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

//go:noescape
func findAnyAVX2(out []uint32, data []byte, base uint32, a, b, c byte) int

//go:noescape
func findFieldsAVX2(starts []uint32, data []byte, records []vector.Span, stride int, separator byte)

// The slice expressions below check for the room that the assembly takes for granted.

func findAny(out []uint32, data []byte, base uint32, a, b, c byte) int {
	if !useAVX2 {
		return findAnyGo(out, data, base, a, b, c)
	}
	_, _ = out[:len(data)+slack], data[:len(data)+fetch.Padding]
	return findAnyAVX2(out, data, base, a, b, c)
}

func findFields(starts []uint32, data []byte, records []vector.Span, stride int, separator byte) {
	if !useAVX2 {
		findFieldsGo(starts, data, records, stride, separator)
		return
	}
	_, _ = starts[:len(records)*stride+slack], data[:len(data)+fetch.Padding]
	findFieldsAVX2(starts, data, records, stride, separator)
}
