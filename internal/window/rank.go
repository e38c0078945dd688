package window

import (
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/vector"
)

// rank computes the functions that depend only on a row's place in its partition.
func (e *Evaluator) rank(call Call, out *vector.Vector) error {
	out.Allocate(call.Result, e.rows.Len)
	switch call.Builtin {
	case "row_number":
		for first, end := range spans(e.partitions) {
			for row := first; row < end; row++ {
				out.Ints[row] = int64(row - first + 1)
			}
		}
	case "ntile":
		return e.ntile(e.rows.Columns[call.Args[0]], out)
	case "rank":
		rankPeers(e, out.Ints, func(p place) int64 { return int64(p.before + 1) })
	case "dense_rank":
		rankPeers(e, out.Ints, func(p place) int64 { return int64(p.groupsBefore + 1) })
	case "percent_rank":
		rankPeers(e, out.Floats, func(p place) float64 { return float64(p.before) / float64(max(1, p.size-1)) })
	case "cume_dist":
		rankPeers(e, out.Floats, func(p place) float64 { return float64(p.before+p.peers) / float64(p.size) })
	default:
		return hiveerr.New(hiveerr.Internal, "unknown window function %s", call.Builtin)
	}
	return nil
}

// place is where a group of peers stands in a partition of size rows.
type place struct{ before, groupsBefore, peers, size int }

func rankPeers[T any](e *Evaluator, out []T, of func(place) T) {
	peers := e.peers
	for first, end := range spans(e.partitions) {
		for group := 0; int(peers[0]) < end; group, peers = group+1, peers[1:] {
			value := of(place{int(peers[0]) - first, group, int(peers[1] - peers[0]), end - first})
			for row := peers[0]; row < peers[1]; row++ {
				out[row] = value
			}
		}
	}
}

func (e *Evaluator) ntile(counts, out *vector.Vector) error {
	for first, end := range spans(e.partitions) {
		if counts.IsNull(first) || counts.Int(first) < 1 {
			return hiveerr.New(hiveerr.BadValue, "ntile needs a number of groups that is at least 1")
		}
		size, larger := int64(end-first)/counts.Int(first), int64(end-first)%counts.Int(first)
		for i := range int64(end - first) {
			if i < larger*(size+1) {
				out.Ints[first+int(i)] = i/(size+1) + 1
			} else {
				out.Ints[first+int(i)] = (i-larger)/size + 1
			}
		}
	}
	return nil
}
