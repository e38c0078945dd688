package javaregexp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hivedriver/hive/internal/javaregexp"
)

func matches(pattern, text string) (found []string, _ error) {
	re, err := javaregexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	err = re.Each(text, func(groups []int) bool {
		found = append(found, text[groups[0]:groups[1]])
		return true
	})
	return found, err
}

// The expected matches follow the documentation of java.util.regex.Pattern.
func TestMatches(t *testing.T) {
	for _, c := range [][]string{
		{`a*`, "baac", "", "aa", "", ""},
		{`c$`, "c\nc\r\n", "c"},
		{`c\z`, "c\n"},
		{`(?m)^.`, "a\r\nb\n", "a", "b"},
		{`.`, "a\r\u2028é", "a", "é"},
		{`(?s:.)(?i)B`, "\nb", "\nb"},
		{`\s`, "\v", "\v"},
		{`[a-c&&[^b]]`, "abc", "a", "c"},
		{`[^\W\d]+`, "ab1é_", "ab", "_"},
		{`[]a]+`, "]a", "]a"},
		{`a*+a`, "aaa"},
		{`(?<q>['"]).*?\k<q>`, `'a"b'`, `'a"b'`},
		{`(?<=é)\p{Digit}`, "1é2", "2"},
		{`\p{IsHan}\P{L}`, "中1文字", "中1"},
		{`\Q.*\E\x41\0101\uD83D\uDE00`, ".*AA😀", ".*AA😀"},
		{`(a+)+$`, strings.Repeat("a", 200) + "b"},
	} {
		if got, err := matches(c[0], c[1]); err != nil || !slices.Equal(got, c[2:]) {
			t.Errorf("%s in %q: got %q, %v; want %q", c[0], c[1], got, err, c[2:])
		}
	}
}

func TestBadPatterns(t *testing.T) {
	for _, pattern := range []string{`(`, `)`, `[a`, `*`, `a**`, `\`, `\q`, `[z-a]`, `\p{Nope}`, `\xZ`, strings.Repeat("(", 1000) + strings.Repeat(")", 1000)} {
		if _, err := javaregexp.Compile(pattern); err == nil {
			t.Errorf("%.20s compiles", pattern)
		}
	}
}

// Whichever engines they use, Match and Each must agree.
func FuzzCompile(f *testing.F) {
	f.Add(`(?i)[a-c&&[^b]]++(?<n>\d)?$`, "Ac1\n")
	f.Add(`a*|\b.`, "ba é")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		found, err := matches(pattern, text)
		if err != nil {
			return
		}
		re, _ := javaregexp.Compile(pattern)
		if matched, err := re.Match(text); err == nil && matched != (found != nil) {
			t.Fatalf("%q in %q: Match is %t, and Each finds %q", pattern, text, matched, found)
		}
	})
}
