package main

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
)

const cachedCustomer, cachedCount = "customer /*+ OPTIONS('lookup.join.cache.ttl' = '1 hour') */", 200_000

var lookupWorkloads = []workload{
	{"cached", func(e *engines) (ours, theirs task, err error) {
		err = execute(e.duck, "CREATE TABLE indexed AS FROM customer", "CREATE UNIQUE INDEX by_key ON indexed (c_custkey)")
		ours, ourErr := e.lookups(cachedCustomer, cachedCount, e.ours)
		theirs, theirErr := e.lookups("indexed", 2000, e.duck)
		return ours, theirs, cmp.Or(err, ourErr, theirErr)
	}},
	{"always-fresh", func(e *engines) (ours, theirs task, err error) {
		ours, err = e.lookups("customer", 20_000, e.ours)
		theirs, theirErr := e.lookups("customer", 100, e.duck)
		return ours, theirs, cmp.Or(err, theirErr)
	}},
}

// The peer of these is a driver that does nothing.
var lookupOverheadWorkloads = []workload{
	{"one-core", func(e *engines) (ours, theirs task, err error) {
		return e.cachedLookups([]preparer{e.ours}, []preparer{idleDB()})
	}},
	{"all-cores", func(e *engines) (ours, theirs task, err error) { // they share the pool, and so its lock
		nothing := idleDB()
		return e.cachedLookups(forEachCore(func() preparer { return e.ours }), forEachCore(func() preparer { return nothing }))
	}},
}

// The peer of these is one goroutine, where the driver has one for each core.
var lookupScalingWorkloads = []workload{
	{"one-pool", func(e *engines) (ours, theirs task, err error) {
		return e.cachedLookups(forEachCore(func() preparer { return e.ours }), []preparer{e.ours})
	}},
	{"own-connections", func(e *engines) (ours, theirs task, err error) {
		connections := forEachCore(func() preparer {
			conn, connErr := e.ours.Conn(context.Background())
			err = cmp.Or(err, connErr)
			return conn
		})
		if err != nil {
			return ours, theirs, err
		}
		return e.cachedLookups(connections, connections[:1])
	}},
}

// preparer is a pool or a connection.
type preparer interface {
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

func idleDB() *sql.DB {
	return sql.OpenDB(&idle{[]driver.Value{"Customer#000000001", int64(15), "BUILDING"}})
}

func forEachCore(get func() preparer) (clients []preparer) {
	for range runtime.GOMAXPROCS(0) {
		clients = append(clients, get())
	}
	return clients
}

// cachedLookups times two sets of clients, and has DuckDB check the rows of the first.
func (e *engines) cachedLookups(first, second []preparer) (ours, theirs task, err error) {
	ours, err = e.lookups(cachedCustomer, cachedCount, first...)
	theirs, theirErr := e.lookups(cachedCustomer, cachedCount, second...)
	duck, duckErr := e.lookups("customer", 0, e.duck)
	theirs.check = duck.check
	return ours, theirs, cmp.Or(err, theirErr, duckErr)
}

// lookups has each client get count customers by random keys, through a prepared statement and on a goroutine of its own.
func (e *engines) lookups(from string, count int, clients ...preparer) (task, error) {
	keys, err := fetch(e.duck, "SELECT count(*) FROM customer")
	statements := make([]*sql.Stmt, len(clients))
	for i := 0; err == nil && i < len(clients); i++ {
		statements[i], err = clients[i].PrepareContext(context.Background(), "SELECT c_name, c_nationkey, c_mktsegment FROM "+from+" WHERE c_custkey = ?")
	}
	get := func(client, count int, found func(name string, nation int64, segment string)) (err error) {
		random := rand.New(rand.NewPCG(uint64(client), uint64(count)))
		var name, segment string
		var nation int64
		for i := 0; err == nil && i < count; i++ {
			err = statements[client].QueryRow(1+random.Int64N(int64(keys[0][0].number))).Scan(&name, &nation, &segment)
			found(name, nation, segment)
		}
		return err
	}
	return task{
		operations: count * len(clients),
		timed: func() error {
			var running sync.WaitGroup
			failures := make([]error, len(clients))
			for i := range clients {
				running.Go(func() { failures[i] = get(i, count, func(string, int64, string) {}) })
			}
			running.Wait()
			return errors.Join(failures...)
		},
		check: func() (rows table, err error) {
			err = get(0, 100, func(name string, nation int64, segment string) {
				rows = append(rows, []cell{{text: fmt.Sprint(name, nation, segment)}})
			})
			return rows, err
		},
	}, err
}
