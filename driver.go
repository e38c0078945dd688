// Package hive is an embedded database/sql driver for Hive tables. SQL runs in the process, straight
// on the catalog and the files: no JVM, no query server and no cgo.
//
//	db, err := sql.Open("hive", "./warehouse")                   // embedded catalog, local files
//	db, err := sql.Open("hive", "thrift://metastore:9083/sales") // Hive Metastore, HDFS
//
// [ParseDSN] gives the forms of a data source name. Every error is, or wraps, an [*Error].
package hive

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"

	"github.com/hivedriver/hive/hiveerr"
)

// Error is the one type of the driver's errors, for [errors.As]. Package [hiveerr] lists its codes.
type Error = hiveerr.Error

func init() {
	// Other Hive drivers take this name too. If one came first, NewConnector and sql.OpenDB still reach this one.
	if !slices.Contains(sql.Drivers(), "hive") {
		sql.Register("hive", Driver{})
	}
}

// Driver is the driver that this package registers as "hive".
type Driver struct{}

// OpenConnector checks a data source name. It connects to nothing yet.
func (Driver) OpenConnector(dsn string) (driver.Connector, error) {
	connector, err := openConnector(dsn)
	if err != nil {
		return nil, err
	}
	return connector, nil
}

// Open returns a connection with a connector of its own. [sql.Open] does not use it.
func (Driver) Open(dsn string) (driver.Conn, error) {
	connector, err := openConnector(dsn)
	if err != nil {
		return nil, err
	}
	engine, err := connector.open(context.Background())
	if err != nil {
		return nil, err
	}
	return &conn{session: engine.NewSession(), owned: connector}, nil
}

func openConnector(dsn string) (*Connector, error) {
	config, err := ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	return NewConnector(config)
}
