package main

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
)

// idle is a driver that does nothing: each query gives the same row, whose values are boxed already.
// Its time is what database/sql itself costs.
type idle struct{ row []driver.Value }

func (d *idle) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (d *idle) Driver() driver.Driver                        { return d }
func (d *idle) Open(string) (driver.Conn, error)             { return d, nil }
func (d *idle) Prepare(string) (driver.Stmt, error)          { return d, nil }
func (d *idle) Close() error                                 { return nil }
func (d *idle) NumInput() int                                { return -1 }
func (d *idle) CheckNamedValue(*driver.NamedValue) error     { return nil }
func (d *idle) Begin() (driver.Tx, error)                    { return nil, errors.ErrUnsupported }
func (d *idle) Exec([]driver.Value) (driver.Result, error)   { return nil, errors.ErrUnsupported }
func (d *idle) Query([]driver.Value) (driver.Rows, error)    { return nil, errors.ErrUnsupported }

func (d *idle) QueryContext(context.Context, []driver.NamedValue) (driver.Rows, error) {
	return &idleRows{d.row}, nil
}

type idleRows struct{ row []driver.Value }

var unnamed [8]string

func (r *idleRows) Columns() []string { return unnamed[:len(r.row)] }
func (r *idleRows) Close() error      { return nil }

func (r *idleRows) Next(dest []driver.Value) error {
	if copy(dest, r.row) == 0 {
		return io.EOF
	}
	r.row = nil
	return nil
}
