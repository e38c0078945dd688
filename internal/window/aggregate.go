package window

import (
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/aggregate"
	"github.com/hivedriver/hive/internal/keytable"
	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

// frameSums plans how any aggregate is computed over all frames in linear time.
//
// The rows are cut into segments wherever a frame starts or ends, and each segment is one group of an
// accumulator. A frame is then a suffix of the segments before a pivot, followed by a running total of those
// after it. When a frame's start passes the pivot, the pivot moves to the frame's end.
type frameSums struct {
	segmentOf  []uint32 // by row, and one past the last
	groups     uint32
	into, from []uint32 // the steps for Combine
	results    []uint32 // the group of each distinct frame
	resultOf   []uint32 // by row, a position in results
}

func (f *frameSums) newGroup() uint32 {
	f.groups++
	return f.groups - 1
}

func (f *frameSums) combine(into, from uint32) {
	f.into, f.from = append(f.into, into), append(f.from, from)
}

func (f *frameSums) plan(starts, ends []uint32, startIsFixed bool) {
	f.segmentOf = vector.Resize(f.segmentOf, len(starts)+1)
	clear(f.segmentOf)
	for row, start := range starts {
		f.segmentOf[start], f.segmentOf[ends[row]] = 1, 1
	}
	f.groups = 0
	for row, cut := range f.segmentOf {
		f.groups += cut
		f.segmentOf[row] = f.groups
	}
	f.groups++
	f.into, f.from, f.results, f.resultOf = f.into[:0], f.from[:0], f.results[:0], vector.Resize(f.resultOf, len(starts))

	empty := f.newGroup()
	var pivot, suffixes, running, reached uint32 // suffix s is group suffixes+pivot-1-s
	for row := range starts {
		if row > 0 && starts[row] == starts[row-1] && ends[row] == ends[row-1] {
			f.resultOf[row] = f.resultOf[row-1]
			continue
		}
		start, end := f.segmentOf[starts[row]], f.segmentOf[ends[row]]
		result := start
		if end == start {
			result = empty
		} else if end > start+1 {
			if start > pivot || running == 0 {
				pivot, suffixes = start, f.groups
				if !startIsFixed {
					pivot = end
				}
				for segment := pivot; segment > start; segment-- {
					suffix := f.newGroup()
					if f.combine(suffix, segment-1); segment < pivot {
						f.combine(suffix, suffix-1)
					}
				}
				running, reached = f.newGroup(), pivot
			}
			for ; reached < end; reached++ {
				f.combine(running, reached)
			}
			if result = f.newGroup(); start < pivot {
				f.combine(result, suffixes+pivot-1-start)
			}
			f.combine(result, running)
		}
		f.resultOf[row], f.results = uint32(len(f.results)), append(f.results, result)
	}
}

func (e *Evaluator) aggregate(call Call, state *callState, out *vector.Vector) error {
	if call.Distinct && !call.Start.Unbounded {
		return hiveerr.New(hiveerr.Unsupported, "%s(DISTINCT ...) needs a frame that starts at UNBOUNDED PRECEDING", call.Func.Name)
	}
	e.frames(call)
	sums := &state.sums
	sums.plan(e.starts, e.ends, call.Start.Unbounded)
	if state.accumulator == nil {
		state.accumulator = call.Func.New()
	}
	accumulator := state.accumulator
	accumulator.Reset()
	accumulator.Grow(int(sums.groups))

	args, groups := &vector.Batch{Len: e.rows.Len}, sums.segmentOf[:e.rows.Len]
	for _, position := range call.Args {
		args.Columns = append(args.Columns, e.rows.Columns[position])
	}
	if call.Filter >= 0 || call.Distinct {
		rows, all := e.countedRows(call, args), args
		args, groups = &vector.Batch{}, nil
		args.Select(all, rows)
		for _, row := range rows {
			groups = append(groups, sums.segmentOf[row])
		}
	}
	if err := accumulator.Add(aggregate.Groups{Of: groups}, args.Columns); err != nil {
		return err
	}
	if err := accumulator.Combine(sums.into, sums.from); err != nil {
		return err
	}
	err := accumulator.Finish(sums.results, &state.values)
	out.SetEncoded(&state.values, sums.resultOf)
	return err
}

// countedRows returns the rows that pass the call's filter and, for DISTINCT, are the first in their partition with their arguments.
func (e *Evaluator) countedRows(call Call, args *vector.Batch) (rows []uint32) {
	var ids []uint32
	if call.Distinct {
		partition := vector.New(types.BigInt)
		for _, start := range e.starts {
			partition.AppendInt(int64(start))
		}
		keys := &vector.Batch{Columns: append([]*vector.Vector{partition}, args.Columns...)}
		ids = keytable.New(keys.Types()).Insert(keys.Columns, args.Len, nil)
	}
	seen := make([]bool, len(ids))
	for row := range args.Len {
		if call.Filter >= 0 && (e.rows.Columns[call.Filter].IsNull(row) || e.rows.Columns[call.Filter].Int(row) == 0) {
			continue
		}
		if call.Distinct {
			if seen[ids[row]] {
				continue
			}
			seen[ids[row]] = true
		}
		rows = append(rows, uint32(row))
	}
	return rows
}
