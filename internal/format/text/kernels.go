package text

import (
	"bytes"

	"github.com/hivedriver/hive/vector"
)

// slack is how many entries past their results the kernels may overwrite.
const slack = 80

// findAnyGo stores base plus the position of each byte of data that is a, b or c, and returns how many there are.
func findAnyGo(out []uint32, data []byte, base uint32, a, b, c byte) (n int) {
	for i, x := range data {
		if x == a || x == b || x == c {
			out[n] = base + uint32(i)
			n++
		}
	}
	return n
}

// findFieldsGo stores, for each record, where its first stride fields start. Fields that it lacks start one past its
// end, as if a separator followed it. So a field ends just before the next starts, and one that is lacking is [absent].
func findFieldsGo(starts []uint32, data []byte, records []vector.Span, stride int, separator byte) {
	for row, record := range records {
		at, end := record.Start, record.Start+record.Len
		for k := range stride {
			starts[row*stride+k] = at
			if i := bytes.IndexByte(data[min(at, end):end], separator); i >= 0 {
				at += uint32(i) + 1
			} else {
				at = end + 1
			}
		}
	}
}
