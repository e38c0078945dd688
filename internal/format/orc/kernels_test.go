package orc

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hivedriver/hive/internal/format/fetch"
)

func randomBytes(r *rand.Rand, n int) []byte {
	b := make([]byte, n+fetch.Padding)
	for i := range b {
		b[i] = byte(r.Uint32())
	}
	return b[:n]
}

func room(n int) []int64 { return make([]int64, n, n+runRoom) }

func TestUnpackAgreesWithBitByBit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, width := range widths {
		for _, n := range []int{0, 1, 7, 8, 9, maxRun} {
			packed, signed := randomBytes(r, packedSize(n, width)), r.IntN(2) == 0
			want, fast, plain := room(n), room(n), room(n)
			for at := range n * width {
				want[at/width] = want[at/width]<<1 | int64(packed[at/8]>>(7-at%8)&1)
			}
			for i := 0; signed && i < n; i++ {
				want[i] = unzigzag(uint64(want[i]))
			}
			unpack(fast, packed, width, signed)
			unpackGo(plain, packed, width, signed)
			if !slices.Equal(fast, want) || !slices.Equal(plain, want) {
				t.Fatalf("width %d: got %v and %v, want %v", width, fast, plain, want)
			}
		}
	}
}

func TestPlainRunsAgreeWithTheirTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 1000 {
		in, n, signed := randomBytes(r, r.IntN(5000)), 1+r.IntN(1000), r.IntN(2) == 0
		for i := range in[:r.IntN(1+len(in))] {
			in[i] &= 0x7f
		}
		got, want := room(n+runRoom), room(n+runRoom)
		count, size := decodePlainRuns(got, n, in, signed)
		wantCount, wantSize := decodePlainRunsGo(want, n, in, signed)
		if size != wantSize || !slices.Equal(got[:count], want[:wantCount]) {
			t.Fatalf("got %d values from %d bytes, want %d from %d", count, size, wantCount, wantSize)
		}
	}
}

func TestVarintsAgreeWithTheStandardLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 500 {
		want, in, ends := make([]int64, r.IntN(400)), make([]byte, 0, 5000), []int{0}
		maxBits := 1 + r.IntN(58)
		for i := range want {
			want[i] = int64(r.Uint64()) >> (63 - r.IntN(maxBits))
			in = binary.AppendVarint(in, want[i])
			ends = append(ends, len(in))
		}
		n := r.IntN(len(want) + 1)
		got, plain := room(n), room(n)
		count, size := decodeVarints(got, in)
		plainCount, _ := decodeVarintsGo(plain, in)
		if size != ends[count] || count < min(plainCount, n-8)-8 || !slices.Equal(got[:count], want[:count]) ||
			!slices.Equal(plain[:plainCount], want[:plainCount]) {
			t.Fatalf("got %v and %v, want %v", got[:count], plain[:plainCount], want)
		}

		var rows []uint32
		for row := n + r.IntN(3); row < len(want); row += 1 + r.IntN(1<<r.IntN(7)) {
			rows = append(rows, uint32(row))
		}
		for _, pick := range []func([]int64, []uint32, int, []byte) (int, int){pickVarints, pickVarintsGo} {
			got := room(len(want))
			count, size := pick(got, rows, n, in[ends[n]:])
			if count < len(rows) && maxBits <= 56 && ends[rows[count]]+72 < len(in) || count > 0 && ends[n]+size != ends[rows[count-1]+1] ||
				slices.ContainsFunc(rows[:count], func(row uint32) bool { return got[row] != want[row] }) {
				t.Fatalf("picked %d of %v from %d bytes: got %v, want %v", count, rows, size, got, want)
			}
		}
	}
}

func TestNarrowFindsEveryBadCode(t *testing.T) {
	values, out := make([]int64, 21), make([]uint32, 21)
	fillSteps(values, 0, 1)
	for _, narrow := range []func([]uint32, []int64, int) bool{narrow, narrowGo} {
		if !narrow(out, values, 21) || !slices.EqualFunc(out, values, func(a uint32, b int64) bool { return int64(a) == b }) {
			t.Fatalf("got %v", out)
		}
		for i := range values {
			for _, bad := range []int64{21, -1, 1 << 31, 1 << 32} {
				if narrow(out, slices.Replace(slices.Clone(values), i, i+1, bad), 21) {
					t.Fatalf("code %d at %d passed", bad, i)
				}
			}
		}
	}
}
