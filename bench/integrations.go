package main

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/jmoiron/sqlx"
	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/hivedriver/hive"
	"github.com/hivedriver/hive/gormhive"
)

// libraryWorkloads time sqlx and GORM against the same job written by hand on database/sql, both on this driver.
var libraryWorkloads = []workload{
	getOne("sqlx-get", func(l libraries, a *account, id int) error {
		return l.sqlx.Get(a, "SELECT * FROM accounts WHERE id = ?", id)
	}),
	getOne("gorm-first", func(l libraries, a *account, id int) error { return l.gorm.First(a, id).Error }),
	getMany("sqlx-select", storedAccounts, func(l libraries, all *[]account, _ []int64) error {
		return l.sqlx.Select(all, "SELECT * FROM accounts")
	}),
	getMany("gorm-find", storedAccounts, func(l libraries, all *[]account, _ []int64) error { return l.gorm.Find(all).Error }),
	getMany("gorm-find-10k-keys", 10_000, func(l libraries, all *[]account, ids []int64) error { return l.gorm.Find(all, ids).Error }),
	{"sqlx-nested", selectNested},
	put("sqlx-insert-100", 100, namedExec),
	put("sqlx-insert-100k", 100_000, namedExec),
	put("gorm-create-1", 1, create),
	put("gorm-create-100k", 100_000, create),
	put("gorm-batches-100k", 100_000, func(l libraries, all []account) error { return l.gorm.Table("added").CreateInBatches(all, 1000).Error }),
	put("gorm-upsert-100k", 100_000, func(l libraries, all []account) error { return l.gorm.Table("added").Save(all).Error }),
	{"gorm-create-crowd", createInACrowd},
}

const storedAccounts = 200_000

type account struct {
	ID      int64
	Name    string
	Balance float64
	Seen    time.Time
}

func accounts(count int) []account {
	all := make([]account, count)
	for i := range all {
		all[i] = account{int64(i + 1), fmt.Sprint("holder ", i), float64(i) / 4, time.Unix(1_700_000_000+int64(i), 0).UTC()}
	}
	return all
}

func summaryOf(all []account) table {
	var sum int64
	for _, a := range all {
		sum += a.ID ^ int64(len(a.Name)) ^ int64(a.Balance) ^ a.Seen.Unix()
	}
	return table{{{text: fmt.Sprint(len(all), " rows, sum ", sum)}}}
}

type libraries struct {
	plain *sql.DB
	sqlx  *sqlx.DB
	gorm  *gorm.DB
}

// libraries makes the tables accounts, which is full, and added.
func (e *engines) libraries() (l libraries, err error) {
	l.plain, l.sqlx = e.ours, sqlx.NewDb(e.ours, "hive")
	if l.gorm, err = gorm.Open(gormhive.New(e.ours), &gorm.Config{Logger: logger.Discard}); err != nil || l.gorm.Migrator().HasTable("accounts") {
		return l, err
	}
	return l, cmp.Or(l.gorm.AutoMigrate(&account{}), l.gorm.Table("added").AutoMigrate(&account{}), l.insert("accounts", accounts(storedAccounts)))
}

func (l libraries) insert(table string, all []account) error {
	tx, err := l.plain.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // after a commit it does nothing
	statement, err := tx.Prepare("INSERT INTO " + table + " VALUES (?, ?, ?, ?)")
	for i := 0; err == nil && i < len(all); i++ {
		_, err = statement.Exec(all[i].ID, all[i].Name, all[i].Balance, all[i].Seen)
	}
	if err != nil {
		return err
	}
	return tx.Commit()
}

func (l libraries) read(all *[]account, query string, args ...any) error {
	rows, err := l.plain.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for a := (account{}); err == nil && rows.Next(); *all = append(*all, a) {
		err = rows.Scan(&a.ID, &a.Name, &a.Balance, &a.Seen)
	}
	return cmp.Or(err, rows.Err())
}

func getOne(name string, get func(libraries, *account, int) error) workload {
	return workload{name, func(e *engines) (ours, theirs task, err error) {
		l, err := e.libraries()
		side := func(get func(libraries, *account, int) error) task {
			const count = 500
			return checked(func() (_ table, err error) {
				all := make([]account, count)
				for i := 0; err == nil && i < count; i++ {
					err = get(l, &all[i], 1+i*7919%storedAccounts)
				}
				return summaryOf(all), err
			}, count)
		}
		return side(get), side(func(l libraries, a *account, id int) error {
			return l.plain.QueryRow("SELECT * FROM accounts WHERE id = ?", id).Scan(&a.ID, &a.Name, &a.Balance, &a.Seen)
		}), err
	}}
}

func getMany(name string, count int, get func(libraries, *[]account, []int64) error) workload {
	return workload{name, func(e *engines) (ours, theirs task, err error) {
		l, err := e.libraries()
		ids := make([]int64, count)
		for i := range ids {
			ids[i] = int64(i + 1)
		}
		side := func(get func(libraries, *[]account, []int64) error) task {
			return checked(func() (table, error) {
				var all []account
				err := get(l, &all, ids)
				return summaryOf(all), err
			}, count)
		}
		return side(get), side(func(l libraries, all *[]account, _ []int64) error {
			return l.read(all, "SELECT * FROM accounts WHERE id <= ?", count)
		}), err
	}}
}

// selectNested compares hive.Nested with encoding/json on the same text.
func selectNested(e *engines) (ours, theirs task, err error) {
	const query = "SELECT array(named_struct('name', name, 'id', id), named_struct('name', 'x', 'id', 1)) FROM accounts"
	type holder struct {
		Name string
		ID   int64
	}
	l, err := e.libraries()
	summary := func(all []hive.Nested[[]holder]) table {
		var flat []account
		for _, holders := range all {
			flat = append(flat, account{ID: holders.V[0].ID + holders.V[1].ID, Name: holders.V[0].Name})
		}
		return summaryOf(flat)
	}
	return checked(func() (table, error) {
			var all []hive.Nested[[]holder]
			err := l.sqlx.Select(&all, query)
			return summary(all), err
		}, storedAccounts), checked(func() (table, error) {
			var texts [][]byte
			err := l.sqlx.Select(&texts, query)
			all := make([]hive.Nested[[]holder], len(texts))
			for i, text := range texts {
				err = cmp.Or(err, json.Unmarshal(text, &all[i].V))
			}
			return summary(all), err
		}, storedAccounts), err
}

func namedExec(l libraries, all []account) error {
	_, err := l.sqlx.NamedExec("INSERT INTO added (id, name, balance, seen) VALUES (:id, :name, :balance, :seen)", all)
	return err
}

func create(l libraries, all []account) error { return l.gorm.Table("added").Create(all).Error }

// adding is the task of filling the table added.
func (l libraries) adding(count int, add func(libraries, []account) error) task {
	all := accounts(count)
	t := task{operations: count, timed: func() error { return add(l, all) }, reset: func() error { return execute(l.plain, "TRUNCATE TABLE added") }}
	t.check = func() (table, error) {
		var stored []account
		err := cmp.Or(t.reset(), t.timed(), l.read(&stored, "SELECT * FROM added"))
		return summaryOf(stored), err
	}
	return t
}

func put(name string, count int, add func(libraries, []account) error) workload {
	return workload{name, func(e *engines) (ours, theirs task, err error) {
		l, err := e.libraries()
		return l.adding(count, add), l.adding(count, func(l libraries, all []account) error { return l.insert("added", all) }), err
	}}
}

// createInACrowd has 64 goroutines store one row at a time, as the handlers of a service do.
func createInACrowd(e *engines) (ours, theirs task, err error) {
	l, err := e.libraries()
	side := func(add func(libraries, []account) error) task {
		return l.adding(256, func(l libraries, all []account) error {
			var crowd errgroup.Group
			crowd.SetLimit(64)
			for one := range slices.Chunk(all, 1) {
				crowd.Go(func() error { return add(l, one) })
			}
			return crowd.Wait()
		})
	}
	return side(create), side(func(l libraries, one []account) error {
		_, err := l.plain.Exec("INSERT INTO added VALUES (?, ?, ?, ?)", one[0].ID, one[0].Name, one[0].Balance, one[0].Seen)
		return err
	}), err
}
