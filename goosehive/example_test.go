package goosehive_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/hivedriver/hive/goosehive"
)

func ExampleNewProvider() {
	dir, _ := os.MkdirTemp("", "warehouse")
	defer os.RemoveAll(dir)
	db, _ := sql.Open("hive", dir)
	defer db.Close()

	migrations := fstest.MapFS{"001_orders.sql": {Data: []byte(`-- +goose Up
CREATE TABLE orders (id BIGINT) PARTITIONED BY (day DATE);
-- +goose Down
DROP TABLE orders;`)}}
	provider, err := goosehive.NewProvider(db, migrations)
	if err != nil {
		log.Panic(err)
	}
	applied, err := provider.Up(context.Background())
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(applied[0].Source.Path)
	// Output: 001_orders.sql
}
