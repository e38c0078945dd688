package lookup_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/hivedriver/hive"
	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/lookup"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// prepare runs statements in a new warehouse, and returns its lookup cache.
func prepare(statements ...string) (cache *lookup.Cache, closeAll func()) {
	dir, err := os.MkdirTemp("", "shop")
	check(err)
	config, err := hive.ParseDSN(dir)
	check(err)
	connector, err := hive.NewConnector(config)
	check(err)
	db := sql.OpenDB(connector)
	for _, statement := range statements {
		_, err := db.Exec(statement)
		check(err)
	}
	cache, err = connector.Lookups(context.Background())
	check(err)
	return cache, func() {
		db.Close()
		os.RemoveAll(dir)
	}
}

func Example() {
	cache, closeAll := prepare(
		`CREATE TABLE parts (id BIGINT PRIMARY KEY NOT ENFORCED, name STRING, tags ARRAY<STRING>) WITH ('lookup.join.cache.ttl' = '1 hour')`,
		`INSERT INTO parts VALUES (10, 'anvil', array('heavy')), (20, 'bolt', NULL)`)
	defer closeAll()

	type part struct {
		Name string
		Tags []string
	}
	ctx := context.Background()
	parts, err := lookup.Open[int64, part](ctx, cache, catalog.TableName{Database: "default", Table: "parts"}, lookup.Config{})
	check(err)
	fmt.Println(parts.Get(ctx, 10))
	fmt.Println(parts.GetBatch(ctx, []int64{20, 30}))
	stats := cache.Stats()
	fmt.Println(stats.Hits, "hits,", stats.Misses, "miss")
	// Output:
	// {anvil [heavy]} true <nil>
	// [[{bolt []}] []] <nil>
	// 2 hits, 1 miss
}

func ExampleTable_GetAsOf() {
	cache, closeAll := prepare(
		`CREATE TABLE prices (id INT, price DECIMAL(6,2)) PARTITIONED BY (dt STRING)
		 TBLPROPERTIES ('streaming-source.enable' = 'true', 'streaming-source.partition.include' = 'latest')`,
		`INSERT INTO prices VALUES (1, 1.00, '2023-01-01'), (1, 1.10, '2023-01-02')`)
	defer closeAll()

	ctx, name := context.Background(), catalog.TableName{Database: "default", Table: "prices"}
	prices, err := lookup.Open[int, struct{ Price string }](ctx, cache, name, lookup.Config{Key: []string{"id"}})
	check(err)
	fmt.Println(prices.Get(ctx, 1))
	fmt.Println(prices.GetAsOf(ctx, time.Date(2023, 1, 1, 10, 0, 0, 0, time.UTC), []int{1}))
	// Output:
	// {1.10} true <nil>
	// [[{1.00}]] <nil>
}
