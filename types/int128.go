package types

import (
	"cmp"
	"math/bits"
)

// Int128 is a signed 128-bit integer in two's complement. Its arithmetic wraps.
type Int128 struct {
	Hi int64
	Lo uint64
}

// Widen returns n as an Int128.
func Widen(n int64) Int128 { return Int128{Hi: n >> 63, Lo: uint64(n)} }

// Int64 returns the low 64 bits of x, and whether they are all of its value.
func (x Int128) Int64() (n int64, fits bool) { return int64(x.Lo), x.Hi == int64(x.Lo)>>63 }

// Compare returns -1, 0 or 1 as x is less than, equal to or greater than y.
func (x Int128) Compare(y Int128) int {
	if x.Hi != y.Hi {
		return cmp.Compare(x.Hi, y.Hi)
	}
	return cmp.Compare(x.Lo, y.Lo)
}

// Add returns x + y.
func (x Int128) Add(y Int128) Int128 {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	return Int128{Hi: x.Hi + y.Hi + int64(carry), Lo: lo}
}

// Sub returns x - y.
func (x Int128) Sub(y Int128) Int128 {
	lo, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	return Int128{Hi: x.Hi - y.Hi - int64(borrow), Lo: lo}
}

// Neg returns -x.
func (x Int128) Neg() Int128 { return Int128{}.Sub(x) }

// Abs returns x without its sign.
func (x Int128) Abs() Int128 {
	if x.Hi < 0 {
		return x.Neg()
	}
	return x
}

// Mul returns x * y.
func (x Int128) Mul(y Int128) Int128 {
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	return Int128{Hi: int64(hi) + x.Hi*int64(y.Lo) + int64(x.Lo)*y.Hi, Lo: lo}
}

// FloorDiv divides x by a positive divisor, rounding down, so that the remainder is never negative.
func (x Int128) FloorDiv(divisor int64) (quotient Int128, remainder int64) {
	if x.Hi < 0 { // floor(x/d) = ^(^x / d)
		q, r := Int128{Hi: ^x.Hi, Lo: ^x.Lo}.FloorDiv(divisor)
		return Int128{Hi: ^q.Hi, Lo: ^q.Lo}, divisor - 1 - r
	}
	lo, r := bits.Div64(uint64(x.Hi%divisor), x.Lo, uint64(divisor))
	return Int128{Hi: x.Hi / divisor, Lo: lo}, int64(r)
}
