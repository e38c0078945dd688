package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "github.com/trinodb/trino-go-client/trino"
)

// clusterSuites runs TPC-H on tables in the cluster, beside the servers that are given and beside the driver on local files.
func clusterSuites(s settings) (all []suite) {
	if s.dsn == "" {
		return nil
	}
	for _, format := range []string{"parquet", "orc"} {
		database := strings.ReplaceAll(fmt.Sprintf("hive_bench_%s_%g", format, s.scale), ".", "_")
		beside := func(peer string, open func(*engines) (*sql.DB, error)) {
			onCluster := func(e *engines) (ours, theirs *sql.DB, err error) {
				ours, err = e.peer("cluster", func() (*sql.DB, error) { return loaded(e, s.dsn, database, format) })
				if err == nil {
					theirs, err = e.peer(peer, func() (*sql.DB, error) { return open(e) })
				}
				return ours, theirs, err
			}
			all = append(all, suite{name: peer + "-" + format, peer: peer, generator: "dbgen", mean: true, workloads: standardQueries("tpch_queries", 22, onCluster)})
		}
		beside("local", func(e *engines) (*sql.DB, error) { return loaded(e, e.scratch+"/copy", database, format) })
		if s.trino != "" {
			beside("trino", func(*engines) (*sql.DB, error) { return sql.Open("trino", with(s.trino, "schema", database)) })
		}
		if s.spark != "" {
			beside("spark", func(*engines) (*sql.DB, error) {
				return sql.Open("hive", with(with(s.dsn, "database", database), "engine", s.spark))
			})
		}
	}
	return all
}

func with(dsn, key, value string) string {
	base, options, _ := strings.Cut(dsn, "?")
	return base + "?" + strings.TrimPrefix(options+"&"+key+"="+url.QueryEscape(value), "&")
}

// loaded connects to a database that has the generated tables in a format. It copies those that an earlier run has not.
func loaded(e *engines, dsn, database, format string) (*sql.DB, error) {
	db, err := sql.Open("hive", with(dsn, "database", database))
	if err != nil {
		return nil, err
	}
	tables, err := os.ReadDir(e.data)
	err = cmp.Or(err, execute(db, "CREATE DATABASE IF NOT EXISTS "+database))
	for i := 0; err == nil && i < len(tables); i++ {
		name := tables[i].Name()
		var columns string
		columns, err = e.columns("FROM " + name)
		if existing, listErr := fetch(db, "SHOW TABLES LIKE '"+name+"'"); len(existing) == 0 {
			folder, pathErr := filepath.Abs(filepath.Join(e.data, name))
			err = cmp.Or(err, listErr, pathErr, execute(db,
				"CREATE EXTERNAL TABLE IF NOT EXISTS generated ("+columns+") STORED AS PARQUET LOCATION "+quote("file://"+folder),
				"CREATE TABLE "+name+" STORED AS "+format+" AS SELECT * FROM generated", "DROP TABLE generated",
				"ANALYZE TABLE "+name+" COMPUTE STATISTICS FOR COLUMNS")) // which the servers' planners need
		}
	}
	return db, err
}
