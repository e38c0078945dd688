package scan

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/outage"
	"github.com/hivedriver/hive/internal/parallel"
	"github.com/hivedriver/hive/options"
	"github.com/hivedriver/hive/storage"
	"github.com/hivedriver/hive/trace"
	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
	"github.com/hivedriver/hive/warehouse"
)

// Follow returns a cursor that gives the rows that the table has, and then waits for those that are added.
// It takes a new view for each poll, so the source's own may be closed. docs/streaming.md has the rules.
func (s *Source) Follow() *Cursor { return &Cursor{source: s, follower: newFollower(s)} }

// Poll returns a cursor that shares c's position, and whose loops end when the table has no more rows for now.
func (c *Cursor) Poll() *Cursor {
	if c.follower == nil {
		return c
	}
	return &Cursor{source: c.source, follower: c.follower, once: true}
}

// NextPoll returns when a stream should look at its table again: streaming-source.monitor-interval after it last did.
func (c *Cursor) NextPoll() time.Time {
	if c.follower == nil {
		return time.Time{}
	}
	return c.follower.polled.Add(cmp.Or(options.MonitorInterval.Get(c.source.request.Options), time.Minute))
}

// Times are Unix milliseconds, from never to always.
const never, always = math.MinInt64, math.MaxInt64

// follower is the state of a stream.
type follower struct {
	source     *Source
	rows       int64     // given
	polled     time.Time // when the last whole poll began
	begun      bool      // and so it is settled where the stream starts
	latest     *storedPlace
	partitions map[string]*watched
	met        int64 // when the poll began that last named them all
	reading    *watched

	resumed                       *storedStream // until a poll has met the partitions that it does not name
	restoredFloor, restoredListed int64
}

func newFollower(s *Source) *follower { return &follower{source: s, partitions: map[string]*watched{}} }

// wanted returns how many more rows the limit allows.
func (f *follower) wanted() int64 { return cmp.Or(f.source.request.Limit, math.MaxInt64) - f.rows }

func (f *follower) advance(rows int) {
	f.reading.partial.Position += int64(rows)
	f.rows += int64(rows)
}

// errStopped unwinds a poll whose consumer wants no more.
var errStopped = errors.New("stopped")

// follow is [Cursor.batches] for a stream.
func (c *Cursor) follow(ctx context.Context) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		f := c.follower
		for waiter := (outage.Waiter{}); f.wanted() > 0; {
			err := f.poll(ctx, func(batch *vector.Batch) error {
				if waiter = (outage.Waiter{}); int64(batch.Len) > f.wanted() {
					batch = batch.Slice(0, int(f.wanted()))
				}
				if !yield(batch, nil) || f.wanted() <= 0 {
					return errStopped
				}
				return nil
			})
			switch {
			case errors.Is(err, errStopped), err == nil && c.once:
				return
			case err == nil:
				waiter, err = outage.Waiter{}, outage.Sleep(ctx, time.Until(c.NextPoll()))
			default:
				err = waiter.Wait(ctx, err)
			}
			if f.source.table.blame(&err); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// poll gives the new rows of one version of the table. Whenever it stops, the next goes on at the same row.
func (f *follower) poll(ctx context.Context, give func(*vector.Batch) error) (err error) {
	ctx, end := trace.Start(ctx, trace.Operation{Kind: trace.Poll, Name: f.source.table.Definition.Name.String()})
	defer func() {
		if errors.Is(err, errStopped) {
			end(nil)
		} else {
			end(err)
		}
	}()
	if name := f.source.table.Definition.Name.String(); f.resumed != nil && f.resumed.Table != name {
		return hiveerr.New(hiveerr.Invalid, "a checkpoint of %s cannot be resumed by a source of %s", f.resumed.Table, name)
	}
	r := &round{follower: f, began: time.Now(), give: give}
	view := f.source.view.Warehouse.View()
	defer view.Close()
	defer r.closeReader()
	names, err := guarded(f.source.table, func() (_ []string, err error) {
		if r.Source, err = f.source.in(ctx, view); err != nil {
			return nil, err
		}
		return r.choose(ctx)
	})
	for step := firstFetch; err == nil && len(names) > 0; step = min(4*step, largestFetch) {
		var listings []listing
		chunk := names[:min(step, len(names))]
		listings, err = guarded(f.source.table, func() ([]listing, error) { return r.list(ctx, chunk) })
		for i := 0; err == nil && i < len(listings); i++ {
			err = r.readPartition(ctx, listings[i])
		}
		names = names[len(chunk):]
	}
	if err == nil {
		f.polled = r.began
	}
	return err
}

// round is one poll.
type round struct {
	*Source  // in the poll's view
	follower *follower
	began    time.Time
	since    int64 // the start offset of a table without partitions
	give     func(*vector.Batch) error
	pieceReader
}

// in returns the source as it is in a later view, without its limit.
func (s *Source) in(ctx context.Context, view *warehouse.View) (*Source, error) {
	if s.request.Sample != nil || s.files != nil {
		return nil, hiveerr.New(hiveerr.Unsupported, "a stream cannot be limited to some buckets or files")
	}
	request := s.request
	request.Limit, request.Columns = 0, s.Schema()
	if !s.uncatalogued {
		definition, err := view.Catalog.Table(ctx, s.table.Definition.Name)
		if err != nil {
			return nil, err
		}
		if request.Table, err = describe(ctx, view, definition, s.table.custom); err != nil {
			return nil, err
		}
		if !sameFields(request.Table.KeyColumns(), s.table.KeyColumns()) {
			return nil, hiveerr.New(hiveerr.Invalid, "the table's partition keys have changed under a stream")
		}
	}
	later, err := New(view, request)
	if err == nil {
		later.progress, later.alternatives = s.progress, s.alternatives
	}
	return later, err
}

// choose returns the partitions to list, oldest first: all that are new or unfinished, and some of the others.
func (r *round) choose(ctx context.Context) ([]string, error) {
	f := r.follower
	names, err := r.candidates(ctx)
	if err != nil {
		return nil, err
	}
	var chosen, idle []string
	for _, name := range names {
		switch w := f.partitions[name]; {
		case w == nil, w.unread != always, w.restored:
			chosen = append(chosen, name)
		case !w.excluded:
			idle = append(idle, name)
		}
	}
	if most := options.PartitionsPerPoll.Get(r.request.Options); len(idle) > 2*most {
		slices.SortStableFunc(idle, func(a, b string) int { return cmp.Compare(f.partitions[a].changed, f.partitions[b].changed) })
		cold, hot := idle[:len(idle)-most], idle[len(idle)-most:]
		slices.SortStableFunc(cold, func(a, b string) int { return cmp.Compare(f.partitions[a].listed, f.partitions[b].listed) })
		idle = slices.Concat(cold[:most], hot)
	}
	ordered, early, err := r.arrange(ctx, append(chosen, idle...))
	if err != nil {
		return nil, err
	}
	f.meet(names, early)
	f.met = r.began.UnixMilli()
	for _, name := range early { // the start is decided once for each
		if !f.partitions[name].excluded {
			ordered = append(ordered, name)
		}
	}
	return ordered, nil
}

// candidates returns the names of the partitions that the filters keep. A table that has none counts as one, named "".
func (r *round) candidates(ctx context.Context) ([]string, error) {
	if r.table.PartitionKeys == 0 {
		return []string{""}, nil
	}
	sources := []*Source{r.Source}
	if r.alternatives != nil {
		sources = nil
	}
	for _, filters := range r.alternatives {
		request := r.request
		request.Filters = slices.Concat(request.Filters, filters)
		source, err := New(r.view, request)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source)
	}
	var names []string
	for _, source := range sources {
		list, kept, err := source.prune(ctx)
		if err != nil {
			return nil, err
		}
		names = append(names, list.namesAt(kept)...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// arrange sorts partitions, and sets apart those that come before the stream's start.
func (r *round) arrange(ctx context.Context, names []string) (ordered, early []string, err error) {
	f, settings := r.follower, r.request.Options
	if r.since = never; r.table.PartitionKeys == 0 {
		start, err := r.startOffset(options.ByCreateTime)
		if start != nil {
			r.since = types.TimeIn(start.Time.Int, options.TimeZone.Get(settings)).UnixMilli()
		}
		return names, nil, err
	}
	places, err := r.history(ctx, names, Order(settings))
	if err != nil {
		return nil, nil, err
	}
	start, err := r.startOffset(Order(settings))
	if !f.begun {
		start, err = r.start(places)
		if f.latest = nil; err == nil && len(places) > 0 && start == &places[len(places)-1] {
			f.latest = storePlace(*start)
		}
	} else if f.latest != nil && err == nil {
		start, err = f.latest.restore(r.Source)
	}
	if err != nil {
		return nil, nil, err
	}
	ordered = namesFrom(places, start)
	placed := setOf(ordered)
	rest := slices.DeleteFunc(names, func(name string) bool { return placed[name] })
	if start == nil { // these have no time
		return append(ordered, rest...), nil, nil
	}
	return ordered, rest, nil
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// meet starts to watch the partitions that are new, and forgets those that are gone.
func (f *follower) meet(names, early []string) {
	excluded := setOf(early)
	for _, name := range names {
		switch {
		case f.partitions[name] != nil:
		case excluded[name]:
			f.partitions[name] = &watched{excluded: true, unread: always}
		case f.resumed != nil:
			f.partitions[name] = f.resumed.unnamed()
		default:
			f.partitions[name] = newWatched()
		}
	}
	if f.begun, f.resumed = true, nil; len(f.partitions) > len(names) {
		present := setOf(names)
		maps.DeleteFunc(f.partitions, func(name string, _ *watched) bool { return !present[name] })
	}
}

// listing is a partition with its data files.
type listing struct {
	partition *Partition
	files     []storage.FileInfo
}

func (r *round) list(ctx context.Context, names []string) (_ []listing, err error) {
	partitions := []*Partition{{Table: r.table}}
	if r.table.PartitionKeys > 0 {
		if partitions, err = r.fetch(ctx, names); err != nil {
			return nil, err
		}
	}
	listings := make([]listing, len(partitions))
	return listings, parallel.Each(ctx, options.ListingThreads.Get(r.request.Options), vector.Sequence(len(partitions)), func(ctx context.Context, i uint32) (err error) {
		listings[i].partition = partitions[i]
		listings[i].files, err = r.dataFiles(ctx, partitions[i])
		return err
	})
}

// streamStart returns those of the named partitions that a stream reads first, oldest first.
func (s *Source) streamStart(ctx context.Context, names []string) ([]string, error) {
	places, err := s.history(ctx, names, Order(s.request.Options))
	if err != nil {
		return nil, err
	}
	start, err := s.start(places)
	return namesFrom(places, start), err
}

// start returns the place before which a stream that begins now reads nothing, or nil.
func (s *Source) start(history []Place) (*Place, error) {
	start, err := s.startOffset(Order(s.request.Options))
	if last := len(history) - 1; last >= 0 && options.StreamingInclude.Get(s.request.Options) == "latest" && (start == nil || start.Compare(history[last]) <= 0) {
		return &history[last], err
	}
	return start, err
}

func namesFrom(history []Place, start *Place) (names []string) {
	for _, place := range history {
		if start == nil || start.Compare(place) <= 0 {
			names = append(names, place.Name)
		}
	}
	return names
}

// startOffset returns the place that streaming-source.consume-start-offset names, or nil.
func (s *Source) startOffset(order string) (*Place, error) {
	offset := options.StartOffset.Get(s.request.Options)
	if offset == "" {
		return nil, nil
	}
	place, err := s.placeAt(offset, order)
	if err != nil {
		return nil, hiveerr.New(hiveerr.Config, "option %s cannot be %q: %w", options.StartOffset.Key, offset, err)
	}
	return &place, nil
}

func (s *Source) placeAt(offset, order string) (Place, error) {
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
