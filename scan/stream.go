package scan

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/options"
	"github.com/hivedriver/hive/types"
)

// errEndOfStream keeps a stream that has given what there is now from looking complete.
var errEndOfStream = hiveerr.New(hiveerr.Unsupported,
	"a streaming read cannot wait for new data; give it a LIMIT, or set %s to false", options.Streaming.Key)

// streamStart returns those of the named partitions that a stream reads first, oldest first.
func (s *Source) streamStart(ctx context.Context, names []string) ([]string, error) {
	settings := s.request.Options
	places, err := s.history(ctx, names, Order(settings))
	if err != nil {
		return nil, err
	}
	if offset := options.StartOffset.Get(settings); offset != "" {
		start, err := s.startPlace(offset, Order(settings))
		if err != nil {
			return nil, hiveerr.New(hiveerr.Config, "option %s cannot be %q: %w", options.StartOffset.Key, offset, err)
		}
		places = slices.DeleteFunc(places, func(place Place) bool { return start.Compare(place) > 0 })
	}
	if options.StreamingInclude.Get(settings) == "latest" {
		places = places[max(len(places)-1, 0):]
	}
	names = nil
	for _, place := range places {
		names = append(names, place.Name)
	}
	return names, nil
}

func (s *Source) startPlace(offset, order string) (Place, error) {
	if order != options.ByPartitionName {
		t, err := parseTime(offset)
		return Place{Time: types.TimestampValue(t)}, err
	}
	place, texts, err := s.placeOf(offset)
	if err != nil || !strings.EqualFold(offset, catalog.PartitionName(s.table.Definition.PartitionKeys[:len(texts)], texts)) {
		return place, errors.New("in partition-name order it must be the name of a partition, or the start of one")
	}
	return place, nil
}
