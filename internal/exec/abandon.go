package exec

// largeTable is the number of keys from which growing or indexing a table takes longer than a cancel may wait.
const largeTable = 1 << 21

// abandonable does work on a table of so many keys. If they are many, it returns at a cancel and leaves the work to end by itself,
// so the work must touch nothing that is used or released after a cancel.
func (s *scope) abandonable(keys int, work func() error) error {
	if keys < largeTable {
		return work()
	}
	done := make(chan error, 1)
	s.Freeing.Go(func() { done <- guarded(work) })
	select {
	case err := <-done:
		return err
	case <-s.ctx.Done():
		return s.canceled()
	}
}
