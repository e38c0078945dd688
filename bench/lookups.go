package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"math/rand/v2"
)

var lookupWorkloads = []workload{
	{"cached", func(e *engines) (ours, theirs task, err error) {
		err = execute(e.duck, "CREATE TABLE indexed AS FROM customer", "CREATE UNIQUE INDEX by_key ON indexed (c_custkey)")
		ours, ourErr := lookups(e.ours, "customer /*+ OPTIONS('lookup.join.cache.ttl' = '1 hour') */", 200_000)
		theirs, theirErr := lookups(e.duck, "indexed", 2000)
		return ours, theirs, cmp.Or(err, ourErr, theirErr)
	}},
	{"always-fresh", func(e *engines) (ours, theirs task, err error) {
		ours, err = lookups(e.ours, "customer", 20_000)
		theirs, theirErr := lookups(e.duck, "customer", 100)
		return ours, theirs, cmp.Or(err, theirErr)
	}},
}

// lookups gets customers by random keys through a prepared statement.
func lookups(db *sql.DB, from string, count int) (task, error) {
	keys, err := fetch(db, "SELECT count(*) FROM customer")
	if err != nil {
		return task{}, err
	}
	statement, err := db.Prepare("SELECT c_name, c_nationkey, c_mktsegment FROM " + from + " WHERE c_custkey = ?")
	get := func(count int, found func(name string, nation int64, segment string)) (err error) {
		random := rand.New(rand.NewPCG(1, uint64(count)))
		var name, segment string
		var nation int64
		for i := 0; err == nil && i < count; i++ {
			err = statement.QueryRow(1+random.Int64N(int64(keys[0][0].number))).Scan(&name, &nation, &segment)
			found(name, nation, segment)
		}
		return err
	}
	return task{
		operations: count,
		timed:      func() error { return get(count, func(string, int64, string) {}) },
		check: func() (rows table, err error) {
			err = get(100, func(name string, nation int64, segment string) {
				rows = append(rows, []cell{{text: fmt.Sprint(name, nation, segment)}})
			})
			return rows, err
		},
	}, err
}
