package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/cast"
	"github.com/hivedriver/hive/options"
	"github.com/hivedriver/hive/types"
)

// TimeExtractor gives the time that a partition stands for, from the names of the keys and the stored text
// of their values. Only the wall clock of the result counts, not its location.
type TimeExtractor func(keys, values []string) (time.Time, error)

var timeExtractors sync.Map // of TimeExtractor, by name

// RegisterTimeExtractor makes an extractor available under a name, for partition.time-extractor.class.
func RegisterTimeExtractor(name string, extractor TimeExtractor) {
	timeExtractors.Store(name, extractor)
}

// TimeExtractor returns the extractor that the partition.time-extractor options describe.
func (t *Table) TimeExtractor(settings options.Set) (TimeExtractor, error) {
	if options.TimeExtractorKind.Get(settings) == "custom" {
		name := options.TimeExtractorClass.Get(settings)
		if extractor, found := timeExtractors.Load(name); found {
			return extractor.(TimeExtractor), nil
		}
		return nil, hiveerr.New(hiveerr.Config, "option %s is %q, which was not given to scan.RegisterTimeExtractor", options.TimeExtractorClass.Key, name)
	}
	pattern, formatter := options.TimePattern.Get(settings), options.TimeFormatter.Get(settings)
	longestFirst := fieldNames(t.KeyColumns()) // so that $day is not taken for $d
	slices.SortFunc(longestFirst, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return func(keys, values []string) (time.Time, error) {
		if pattern == "" {
			return parseTime(values[0], formatter)
		}
		text, rest, more := strings.Cut(pattern, "$")
		for more {
			found := slices.IndexFunc(longestFirst, func(key string) bool { return strings.HasPrefix(strings.ToLower(rest), key) })
			if found < 0 {
				return time.Time{}, fmt.Errorf("%s names no partition key at $%s", options.TimePattern.Key, rest)
			}
			var literal string
			literal, rest, more = strings.Cut(rest[len(longestFirst[found]):], "$")
			text += values[slices.Index(keys, longestFirst[found])] + literal
		}
		return parseTime(text, formatter)
	}, nil
}

// parseTime reads a date or timestamp, in a Java date pattern unless that is empty.
func parseTime(text, formatter string) (time.Time, error) {
	if formatter != "" {
		return parseFormatted(text, formatter)
	}
	value, err := cast.Value(types.StringValue(text), types.Timestamp, cast.Lenient)
	if err != nil || value.Null {
		return time.Time{}, fmt.Errorf("%q is not a date or timestamp", text)
	}
	return types.TimeIn(value.Int, time.UTC), nil
}

var goLayouts = strings.NewReplacer("yyyy", "2006", "uuuu", "2006", "yy", "06", "MMM", "Jan", "MM", "01", "M", "1",
	"dd", "02", "d", "2", "HH", "15", "H", "15", "mm", "04", "m", "4", "ss", "05", "s", "5", "S", "0", "'T'", "T")

func parseFormatted(text, formatter string) (time.Time, error) {
	return time.Parse(goLayouts.Replace(formatter), text)
}
