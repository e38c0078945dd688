package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2"

	_ "github.com/hivedriver/hive"
)

// engines is the two databases, which know the same tables by the same names.
type engines struct {
	ours, duck *sql.DB
	others     map[string]*sql.DB // see [engines.peer]
	data       string             // the generated files, which outlast the run
	scratch    string             // the driver's warehouse, and what either writes
}

// open makes the data of a generator, "dbgen" or "dsdgen", if it is not there yet, and declares its tables.
func open(s settings, generator string) (e *engines, err error) {
	e = &engines{others: map[string]*sql.DB{}, data: filepath.Join(s.dir, fmt.Sprintf("%s-%g", generator, s.scale))}
	if err := once(e.data, func(dir string) error { return generate(dir, generator, s.scale) }); err != nil {
		return nil, err
	}
	if e.scratch, err = os.MkdirTemp(s.dir, "scratch-"); err != nil {
		return nil, err
	}
	if e.ours, err = sql.Open("hive", e.scratch+"/warehouse?"+s.options); err != nil {
		return nil, err
	}
	if e.duck, err = sql.Open("duckdb", ""); err != nil {
		return nil, err
	}
	err = execute(e.duck, "SET GLOBAL parquet_metadata_cache = true", "SET GLOBAL default_null_order = 'nulls_first_on_asc_last_on_desc'")
	tables, listErr := os.ReadDir(e.data)
	for i := 0; err == nil && i < len(tables); i++ {
		err = e.declare(tables[i].Name(), filepath.Join(e.data, tables[i].Name()))
	}
	return e, errors.Join(err, listErr)
}

// peer returns a further database, which is opened when it is first asked for.
func (e *engines) peer(name string, open func() (*sql.DB, error)) (db *sql.DB, err error) {
	if e.others[name] == nil {
		e.others[name], err = open()
	}
	return e.others[name], err
}

func (e *engines) close() (err error) {
	for _, db := range e.others {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return errors.Join(err, e.ours.Close(), e.duck.Close(), os.RemoveAll(e.scratch))
}

// once fills a directory, unless an earlier run has.
func once(dir string, fill func(dir string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	unfinished := dir + ".unfinished"
	if err := errors.Join(os.RemoveAll(unfinished), os.MkdirAll(unfinished, 0o755)); err != nil {
		return err
	}
	if err := fill(unfinished); err != nil {
		return err
	}
	return os.Rename(unfinished, dir)
}

// generate has DuckDB write each table as it does by default: one Snappy file in row groups of 122,880.
func generate(dir, generator string, scale float64) error {
	db, err := sql.Open("duckdb", "")
	if err != nil {
		return err
	}
	defer db.Close()
	if err := execute(db, fmt.Sprintf("CALL %s(sf = %g)", generator, scale)); err != nil {
		return err
	}
	tables, err := fetch(db, "SHOW TABLES")
	for i := 0; err == nil && i < len(tables); i++ {
		folder := filepath.Join(dir, tables[i][0].text)
		if err = os.Mkdir(folder, 0o755); err == nil {
			err = execute(db, fmt.Sprintf("COPY %s TO %s", tables[i][0].text, quote(folder+"/data.parquet")))
		}
	}
	return err
}

// declare makes a folder of Parquet files a table of both engines.
func (e *engines) declare(table, folder string) error {
	if err := execute(e.duck, fmt.Sprintf("CREATE VIEW %s AS FROM read_parquet(%s)", table, quote(folder+"/*.parquet"))); err != nil {
		return err
	}
	columns, err := e.columns("FROM " + table)
	if err != nil {
		return err
	}
	return execute(e.ours, fmt.Sprintf("CREATE EXTERNAL TABLE %s (%s) STORED AS PARQUET LOCATION %s", table, columns, quote(folder)))
}

// columns declares, in HiveQL, the columns of a DuckDB query.
func (e *engines) columns(query string) (string, error) {
	described, err := fetch(e.duck, "DESCRIBE "+query)
	var columns []string
	for _, column := range described {
		columns = append(columns, column[0].text+" "+strings.NewReplacer("VARCHAR", "STRING", "INTEGER", "INT").Replace(column[1].text))
	}
	return strings.Join(columns, ", "), err
}

func execute(db *sql.DB, statements ...string) error {
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			return fmt.Errorf("%.200s: %w", statement, err)
		}
	}
	return nil
}

func quote(path string) string {
	return "'" + strings.ReplaceAll(filepath.ToSlash(path), "'", "''") + "'"
}
