package exec

import "github.com/hivedriver/hive/vector"

// inPieces gives a stream's rows in batches of at most size.
func inPieces(next stream, size int) stream {
	var batch *vector.Batch
	start := 0
	return func() (_ *vector.Batch, err error) {
		if batch == nil || start >= batch.Len {
			if batch, err = next(); batch == nil || err != nil {
				return nil, err
			}
			start = 0
		}
		n := min(size, batch.Len-start)
		start += n
		return batch.Slice(start-n, n), nil
	}
}
