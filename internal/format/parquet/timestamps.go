package parquet

import (
	"encoding/binary"

	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

const (
	unixJulianDay = 2440588
	// narrowSeconds is the distance from 1970 within which nanoseconds surely fit 64 bits.
	narrowSeconds = 9e9
)

// unshiftedSeconds returns the times that need neither a shift nor 128 bits.
func (c *converter) unshiftedSeconds() (least, greatest int64) {
	switch {
	case c.shift.zone != nil:
		return 0, 0
	case c.shift.hybridZone != nil:
		return modernTimesSecond, narrowSeconds
	}
	return -narrowSeconds, narrowSeconds
}

// scaleTimestamps turns out's ticks into timestamps.
func (c *converter) scaleTimestamps(out *vector.Vector) {
	perTick, perSecond := c.perTick, types.NanosPerSecond/c.perTick
	least, greatest := c.unshiftedSeconds()
	least, greatest = least*perSecond, greatest*perSecond
	ints, i := out.Ints, 0
	for ; i < len(ints) && ints[i] >= least && ints[i] < greatest; i++ {
		ints[i] *= perTick
	}
	for ; i < len(ints); i++ {
		out.SetInt128(i, c.timestamp(ints[i]/perSecond, ints[i]%perSecond*perTick))
	}
}

func (c *converter) decodeInt96(out *vector.Vector, data []byte) {
	least, greatest := c.unshiftedSeconds()
	ints, i := out.Ints, 0
	for ; i < len(ints); i++ {
		midnight, nanos := splitInt96((*[12]byte)(data[12*i:]))
		if midnight < least || midnight >= greatest || uint64(nanos) >= types.NanosPerDay {
			break
		}
		ints[i] = midnight*types.NanosPerSecond + nanos
	}
	for ; i < len(ints); i++ {
		out.SetInt128(i, c.timestamp(splitInt96((*[12]byte)(data[12*i:]))))
	}
}

func splitInt96(value *[12]byte) (midnight, nanos int64) {
	day := int64(int32(binary.LittleEndian.Uint32(value[8:])))
	return (day - unixJulianDay) * types.SecondsPerDay, int64(binary.LittleEndian.Uint64(value[:]))
}

// timestamp converts stored seconds plus nanos, which may be negative or run to days.
func (c *converter) timestamp(seconds, nanos int64) types.Int128 {
	carry, nanos := types.SplitSeconds(types.Widen(nanos))
	return types.JoinSeconds(c.shift.apply(seconds+carry), nanos)
}
