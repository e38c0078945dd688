package parquet

import (
	"context"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go/bloom"
	spec "github.com/parquet-go/parquet-go/format"

	"github.com/hivedriver/hive/format"
	"github.com/hivedriver/hive/internal/format/fetch"
	"github.com/hivedriver/hive/types"
)

const (
	maxBloomProbes = 256 // with more, one is likely to be a false positive
	maxBloomSize   = 16 << 20
)

// bloomFilter is empty if the file's filter is of an unknown kind, or too large to be worth reading.
type bloomFilter struct{ blocks bloom.SplitBlockFilter }

func (f *bloomFilter) Size() int64 { return int64(len(f.blocks)+1) * bloom.BlockSize }

// bloomExcludes reports whether the chunk's Bloom filter shows that it has no wanted value.
func (p *pruner) bloomExcludes(ctx context.Context, c *condition, chunk *chunk) (bool, error) {
	if chunk.bloomOffset <= 0 || len(c.domain.Ranges) > maxBloomProbes || c.domain.Null && !chunk.bounds.noNulls {
		return false, nil
	}
	points, ok := c.domain.Points()
	hashes := make([]uint64, len(points))
	for i := 0; i < len(points) && ok; i++ {
		hashes[i], ok = c.convert.bloomHash(points[i])
		ok = ok && len(points[i].Bytes) < c.cutAt
	}
	if !ok {
		return false, nil
	}
	name := "parquet Bloom filter " + strconv.FormatInt(chunk.bloomOffset, 10)
	filter, err := p.in.Metadata.Load(name, func() (format.Metadata, error) { return readBloomFilter(ctx, p.in, chunk.bloomOffset) })
	if err != nil {
		return false, inColumn(err, c.leaf.name)
	}
	blocks := filter.(*bloomFilter).blocks
	return len(blocks) > 0 && !slices.ContainsFunc(hashes, blocks.Check), nil
}

// bloomHash returns the hash of a value's plain form, if it has only one.
func (c *converter) bloomHash(value types.Value) (hash uint64, ok bool) {
	var plain []byte
	switch n, fits := value.Int.Int64(); {
	case c.form == formBytes:
		plain = []byte(value.Bytes)
	case c.form == formBigEndian && c.width > 0 && c.width <= 16:
		plain = appendBigEndian(nil, []int64{n}, []int64{value.Int.Hi}, c.width)
	case fits && (c.form == formSigned || c.form == formHybridDate && c.keepsOrder(value)):
		plain = appendLittleEndian(nil, []int64{n}, c.width)
	default:
		return 0, false
	}
	return bloom.XXH64{}.Sum64(plain), true
}

func readBloomFilter(ctx context.Context, in format.Input, offset int64) (*bloomFilter, error) {
	data, err := fetch.Read(ctx, in, fetch.Range{Offset: offset, Length: min(in.Info.Size-offset, 4<<10)})
	if err != nil {
		return nil, err
	}
	var header spec.BloomFilterHeader
	n, err := new(thriftDecoder).decode(data, &header)
	if err != nil {
		return nil, corrupt("a Bloom filter cannot be read: %v", err)
	}
	size := int(header.NumBytes)
	_, uncompressed := header.Compression.Value.(*spec.BloomFilterUncompressed)
	if !uncompressed || header.Algorithm.Value == nil || header.Hash.Value == nil || size <= 0 || size%bloom.BlockSize != 0 || size > maxBloomSize {
		return &bloomFilter{}, nil
	}
	if n+size <= len(data) {
		data = slices.Clone(data[n : n+size])
	} else if data, err = fetch.Read(ctx, in, fetch.Range{Offset: offset + int64(n), Length: int64(size)}); err != nil {
		return nil, err
	}
	return &bloomFilter{bloom.MakeSplitBlockFilter(data)}, nil
}
