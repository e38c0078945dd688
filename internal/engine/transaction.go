package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/options"
	"github.com/hivedriver/hive/warehouse"
)

// transaction is one that the user began.
type transaction struct {
	*warehouse.Tx
	readOnly bool
	wrote    bool
}

// InTransaction reports whether a transaction is open.
func (s *Session) InTransaction() bool { return s.tx != nil }

// Begin starts a transaction.
func (s *Session) Begin(readOnly bool) error {
	if s.tx != nil {
		return hiveerr.New(hiveerr.Invalid, "a transaction is already open")
	}
	s.tx = &transaction{Tx: s.Warehouse.Begin(), readOnly: readOnly}
	return nil
}

// Commit ends the transaction, and makes its changes durable.
func (s *Session) Commit(ctx context.Context) error { return s.end(ctx, (*warehouse.Tx).Commit) }

// Rollback ends the transaction, and undoes its changes.
func (s *Session) Rollback(ctx context.Context) error { return s.end(ctx, (*warehouse.Tx).Rollback) }

func (s *Session) end(ctx context.Context, how func(*warehouse.Tx, context.Context) error) (err error) {
	defer hiveerr.Recover(&err)
	if s.tx == nil {
		return hiveerr.New(hiveerr.Invalid, "no transaction is open; on a pool of connections, use DB.Begin or DB.Conn")
	}
	tx := s.tx
	s.tx = nil
	return how(tx.Tx, ctx)
}

// view returns what a statement that only reads is to see. It must be closed.
func (s *Session) view() *warehouse.View {
	if s.tx != nil {
		return s.tx.View()
	}
	return s.Warehouse.View()
}

func (s *Session) reading(read func(*warehouse.View) error) error {
	view := s.view()
	defer view.Close()
	return read(view)
}

// maxAttempts bounds how often a statement outside a transaction runs again after losing to another writer.
const maxAttempts = 10

// writing runs a statement within the open transaction, or else in one of its own.
func (s *Session) writing(ctx context.Context, write func(*warehouse.Tx) error) error {
	switch {
	case options.ReadOnly.Get(s.options):
		return hiveerr.New(hiveerr.Permission, "the connection is read-only (read_only=true)")
	case s.tx != nil && s.tx.readOnly:
		return hiveerr.New(hiveerr.Permission, "the transaction is read-only")
	case s.tx != nil:
		defer func() { s.tx.wrote = true }()
		return s.tx.Do(ctx, func() (err error) {
			defer hiveerr.Recover(&err)
			return write(s.tx.Tx)
		})
	}
	for attempt := 1; ; attempt++ {
		err := s.autocommit(ctx, write)
		if attempt == maxAttempts || !hiveerr.Is(err, hiveerr.Conflict) {
			return err
		}
		select {
		case <-time.After(rand.N(time.Millisecond << attempt)):
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		}
	}
}

func (s *Session) autocommit(ctx context.Context, write func(*warehouse.Tx) error) error {
	tx := s.Warehouse.Begin()
	// Nothing of an uncommitted transaction shows, and recovery clears what a failed rollback leaves.
	defer func() { _ = tx.Rollback(context.WithoutCancel(ctx)) }()
	if err := write(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}
