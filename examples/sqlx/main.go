// Command sqlx stores and reads structs with sqlx, nested columns and exact decimals included,
// on an embedded warehouse in a temporary folder.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/jmoiron/sqlx"

	"github.com/hivedriver/hive"
)

type order struct {
	ID     int64
	Total  string // a DECIMAL, with every digit
	Items  hive.Nested[[]item]
	Region string
}

type item struct {
	SKU      string
	Quantity int
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	dir, err := os.MkdirTemp("", "warehouse")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	db, err := sqlx.Connect("hive", dir)
	if err != nil {
		return err
	}
	defer db.Close()

	_, err = db.Exec(`CREATE TABLE orders (id BIGINT, total DECIMAL(12,2), items ARRAY<STRUCT<sku:STRING, quantity:INT>>)
		PARTITIONED BY (region STRING)`)
	if err != nil {
		return err
	}
	_, err = db.NamedExec("INSERT INTO orders (id, total, items, region) VALUES (:id, :total, :items, :region)", []order{
		{1, "99.75", hive.Nested[[]item]{V: []item{{"anvil", 1}, {"bolt", 1}}}, "north"},
		{2, "0.50", hive.Nested[[]item]{V: []item{{"bolt", 2}}}, "south"},
		{3, "0.25", hive.Nested[[]item]{V: []item{{"bolt", 1}}}, "west"},
	})
	if err != nil {
		return err
	}

	query, args, err := sqlx.In("SELECT * FROM orders WHERE region IN (?) ORDER BY id", []string{"north", "south"})
	if err != nil {
		return err
	}
	var orders []order
	err = db.Select(&orders, query, args...)
	for _, o := range orders {
		fmt.Println(o.ID, o.Total, o.Items.V)
	}
	return err
}
