package text

import (
	"bytes"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// The functions of this file check JSON and find where its values end, without building them. They take padded text
// and a position, and return a later position, or malformed. That is past the end of any text, so it passes through them.
const malformed = 1<<31 - 16

// maxJSONDepth bounds the nesting of values that no column reads. Those that one does are bounded by their type.
const maxJSONDepth = 1000

func byteAt(text []byte, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0xff
}

func skipSpace(text []byte, at int) int {
	for c := byteAt(text, at); c <= ' ' && (c == ' ' || c == '\t' || c == '\n' || c == '\r'); c = byteAt(text, at) {
		at++
	}
	return at
}

// skipString starts at the opening quote.
func skipString(text []byte, at int) int {
	if byteAt(text, at) != '"' {
		return malformed
	}
	for at++; at < len(text); {
		word := load(text, uint32(at))
		// The lowest bit marks the first quote, backslash or control character.
		quotes, backslashes, controls := (word^'"'*everyByte)-everyByte, (word^'\\'*everyByte)-everyByte, word-' '*everyByte
		stops := (quotes | backslashes | controls) &^ word & (0x80 * everyByte)
		if stops == 0 {
			at += 8
			continue
		}
		at += bits.TrailingZeros64(stops) / 8
		if byteAt(text, at) == '"' {
			return at + 1
		}
		_, size := readEscape(text[min(at, len(text)):])
		if size == 0 {
			break
		}
		at += size
	}
	return malformed
}

// readEscape returns the character of the escape that text starts with, and its length, which is 0 if there is none.
func readEscape(text []byte) (r rune, size int) {
	if len(text) < 2 || text[0] != '\\' {
		return 0, 0
	}
	if i := bytes.IndexByte([]byte(`"\/bfnrt`), text[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	if text[1] == 'u' && len(text) >= 6 {
		if n, err := strconv.ParseUint(string(text[2:6]), 16, 16); err == nil {
			return rune(n), 6
		}
	}
	return 0, 0
}

// appendUnescaped appends the value of what is between the quotes of a well-formed string.
func appendUnescaped(dst, text []byte) []byte {
	for i := bytes.IndexByte(text, '\\'); i >= 0; i = bytes.IndexByte(text, '\\') {
		r, size := readEscape(text[i:])
		if utf16.IsSurrogate(r) {
			low, lowSize := readEscape(text[i+size:])
			if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
				size += lowSize
			}
		}
		dst, text = utf8.AppendRune(append(dst, text[:i]...), r), text[i+size:]
	}
	return append(dst, text...)
}

// skipDigits needs at least one.
func skipDigits(text []byte, at int) int {
	first := at
	for n := 8; n == 8 && at < len(text); at += n {
		n = bits.TrailingZeros64(nonDigits(load(text, uint32(at))^'0'*everyByte)) / 8
	}
	if at == first {
		return malformed
	}
	return min(at, len(text))
}

func skipNumber(text []byte, at int) int {
	if byteAt(text, at) == '-' {
		at++
	}
	if byteAt(text, at) == '0' {
		at++
	} else {
		at = skipDigits(text, at)
	}
	if byteAt(text, at) == '.' {
		at = skipDigits(text, at+1)
	}
	if byteAt(text, at)|0x20 != 'e' {
		return at
	}
	if sign := byteAt(text, at+1); sign == '+' || sign == '-' {
		at++
	}
	return skipDigits(text, at+1)
}

func skipWord(text []byte, at int, word string) int {
	if end := at + len(word); end <= len(text) && string(text[at:end]) == word {
		return end
	}
	return malformed
}

func skipValue(text []byte, at, depth int) int {
	switch opener := byteAt(text, at); opener {
	case '"':
		return skipString(text, at)
	case 't':
		return skipWord(text, at, "true")
	case 'f':
		return skipWord(text, at, "false")
	case 'n':
		return skipWord(text, at, "null")
	case '[', '{':
		if depth == maxJSONDepth {
			return malformed
		}
		at, more := enter(text, at)
		for more {
			if opener == '{' {
				at = skipColon(text, skipString(text, at))
			}
			at, more = advance(text, skipValue(text, at, depth+1), opener)
		}
		return at
	}
	return skipNumber(text, at)
}

// closerOffset is what turns an opening bracket or brace into the closing one.
const closerOffset = ']' - '['

// enter moves from the start of an array or object to its first item, or past its end if it has none.
func enter(text []byte, at int) (_ int, more bool) {
	first := skipSpace(text, at+1)
	if byteAt(text, first) == text[at]+closerOffset {
		return first + 1, false
	}
	return first, true
}

// advance moves from the end of an item to the next, or past the end of its array or object.
func advance(text []byte, at int, opener byte) (_ int, more bool) {
	switch at = skipSpace(text, at); byteAt(text, at) {
	case ',':
		return skipSpace(text, at+1), true
	case opener + closerOffset:
		return at + 1, false
	}
	return malformed, false
}

// skipColon moves from the end of a key to its value.
func skipColon(text []byte, at int) int {
	if at = skipSpace(text, at); byteAt(text, at) != ':' {
		return malformed
	}
	return skipSpace(text, at+1)
}
