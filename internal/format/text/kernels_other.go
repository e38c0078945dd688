//go:build !amd64 || purego

package text

import "github.com/hivedriver/hive/vector"

func findAny(out []uint32, data []byte, base uint32, a, b, c byte) int {
	return findAnyGo(out, data, base, a, b, c)
}

func findFields(starts []uint32, data []byte, records []vector.Span, stride int, separator byte) {
	findFieldsGo(starts, data, records, stride, separator)
}
