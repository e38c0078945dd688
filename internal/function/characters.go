package function

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"github.com/hivedriver/hive/internal/cast"
	"github.com/hivedriver/hive/internal/loops"
)

// The loops of this file take eight bytes at a time.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

func firstWord(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func isASCII(text string) bool {
	var all uint64
	if len(text) < 8 {
		for i := range len(text) {
			all |= uint64(text[i])
		}
		return all&highBits == 0
	}
	for all = firstWord(text[len(text)-8:]); len(text) > 32; text = text[32:] {
		all |= firstWord(text) | firstWord(text[8:]) | firstWord(text[16:]) | firstWord(text[24:])
	}
	for ; len(text) > 8; text = text[8:] {
		all |= firstWord(text)
	}
	return all&highBits == 0
}

// charCount counts the bytes that do not continue a character, as cast.CharOffset does.
func charCount(text string) int {
	n := len(text)
	if isASCII(text) {
		return n
	}
	for ; len(text) >= 8; text = text[8:] {
		word := firstWord(text)
		n -= bits.OnesCount64(word &^ (word << 1) & highBits)
	}
	for i := range len(text) {
		n -= loops.Bit(!utf8.RuneStart(text[i]))
	}
	return n
}

// charOffset is cast.CharOffset, but quicker where the text starts with ASCII.
func charOffset(text string, n int) int {
	if n = min(max(n, 0), len(text)); isASCII(text[:min(n+1, len(text))]) {
		return n
	}
	return cast.CharOffset(text, n)
}

// positionsOf has bit i set if byte i of text, which has at most 64, is c.
func positionsOf(text string, c byte) (found uint64) {
	if len(text) < 8 {
		for i := range len(text) {
			found |= uint64(loops.Bit(text[i] == c)) << i
		}
		return found
	}
	for next := 0; next < len(text); next += 8 {
		at := min(next, len(text)-8)
		differences := firstWord(text[at:]) ^ uint64(c)*eachByte
		same := highBits &^ (differences&^highBits + 0x7f*eachByte | differences)
		found |= same * 0x0002040810204081 >> 56 << (at & 63) // the product gathers the high bits in its top byte
	}
	return found
}

// flipCase changes the case of the 26 letters from first on, in ASCII text.
func flipCase(text []byte, first byte) {
	// Adding these sets a byte's high bit if it is at or past each end of the letters.
	toFirst, toEnd := uint64(0x80-first)*eachByte, uint64(0x80-first-26)*eachByte
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		binary.LittleEndian.PutUint64(text, word^((word+toFirst)&^(word+toEnd)&highBits)>>2)
	}
	for i, c := range text {
		text[i] = c ^ byte(loops.Bit(c-first < 26)<<5)
	}
}
