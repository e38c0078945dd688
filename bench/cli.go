package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// commandWorkloads time the program hivesql from its start to its end. DuckDB's side runs in this process.
var commandWorkloads = []workload{
	{"first-row", firstRow},
	{"import-csv", importCSV},
	{"export-csv", exportCSV},
}

const lineitemSummary = "SELECT l_returnflag, count(*), sum(l_partkey), sum(CAST(l_extendedprice AS DECIMAL(18,2))), max(l_comment), min(l_shipdate) FROM %s GROUP BY l_returnflag"

// hivesql returns a function that runs the program on a warehouse of its own. It builds the program once.
func (e *engines) hivesql() (run func(args ...string) error, warehouse string, err error) {
	program, warehouse := filepath.Join(e.scratch, "hivesql"), filepath.Join(e.scratch, "command")
	if _, missing := os.Stat(program); missing != nil {
		_, source, _, _ := runtime.Caller(0)
		build := exec.Command("go", "build", "-o", program, "./cmd/hivesql")
		build.Dir = filepath.Dir(filepath.Dir(source))
		err = runCommand(build)
	}
	return func(args ...string) error {
		command := exec.Command(program, args...)
		command.Env = append(os.Environ(), "HIVE_DSN="+warehouse)
		return runCommand(command)
	}, warehouse, err
}

func runCommand(command *exec.Cmd) error {
	if out, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// declareIn makes a generated table known to the program.
func (e *engines) declareIn(run func(...string) error, table string) error {
	columns, err := e.columns("FROM " + table)
	return cmp.Or(err, run("-e", fmt.Sprintf("CREATE EXTERNAL TABLE IF NOT EXISTS %s (%s) STORED AS PARQUET LOCATION %s", table, columns, quote(filepath.Join(e.data, table)))))
}

// writing is the task of work whose outcome DuckDB reads back by a query.
func (e *engines) writing(work func() error, query string) task {
	return task{timed: work, check: func() (table, error) {
		if err := work(); err != nil {
			return nil, err
		}
		return fetch(e.duck, query)
	}}
}

// firstRow opens a database, and reads one row of a small table. Only our side has a process to start.
func firstRow(e *engines) (ours, theirs task, err error) {
	const row = "SELECT n_name FROM %s WHERE n_nationkey = 7"
	run, _, err := e.hivesql()
	if err != nil {
		return ours, theirs, err
	}
	out := filepath.Join(e.scratch, "row.csv")
	ours = e.writing(func() error { return run("-o", out, "-e", fmt.Sprintf(row, "nation")) }, "FROM read_csv("+quote(out)+", header = true)")
	theirs = checked(func() (table, error) {
		db, err := sql.Open("duckdb", "")
		if err != nil {
			return nil, err
		}
		defer db.Close()
		return fetch(db, fmt.Sprintf(row, quote(filepath.Join(e.data, "nation", "data.parquet"))))
	}, 0)
	return ours, theirs, e.declareIn(run, "nation")
}

// importCSV turns lineitem from CSV into Snappy Parquet. Each engine finds the dialect and the types.
func importCSV(e *engines) (ours, theirs task, err error) {
	run, warehouse, err := e.hivesql()
	folder := filepath.Clean(e.data) + "-csv"
	err = cmp.Or(err, once(folder, func(dir string) error { return execute(e.duck, "COPY lineitem TO "+quote(dir+"/lineitem.csv")) }))
	csv, copied := filepath.Join(folder, "lineitem.csv"), quote(filepath.Join(e.scratch, "imported.parquet"))
	ours = e.writing(func() error {
		return cmp.Or(run("-e", "DROP TABLE IF EXISTS imported"), run("import", csv, "--table", "imported", "--keep-spaces"))
	}, fmt.Sprintf(lineitemSummary, "read_parquet("+quote(filepath.Join(warehouse, "imported", "[!_.]*"))+")"))
	theirs = e.writing(func() error { return execute(e.duck, "COPY (FROM read_csv("+quote(csv)+")) TO "+copied) }, fmt.Sprintf(lineitemSummary, copied))
	return ours, theirs, err
}

// exportCSV writes lineitem from Parquet as one CSV file, in any order of rows.
func exportCSV(e *engines) (ours, theirs task, err error) {
	run, _, err := e.hivesql()
	if err != nil {
		return ours, theirs, err
	}
	out := filepath.Join(e.scratch, "exported.csv")
	summary := fmt.Sprintf(lineitemSummary, quote(out))
	ours = e.writing(func() error { return run("-o", out, "-e", "SELECT * FROM lineitem") }, summary)
	theirs = e.writing(func() error {
		return execute(e.duck, "COPY lineitem TO "+quote(out)+" (PRESERVE_ORDER false, USE_TMP_FILE false)")
	}, summary)
	return ours, theirs, e.declareIn(run, "lineitem")
}
