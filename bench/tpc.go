package main

import (
	"database/sql"
	"fmt"
	"regexp"
	"strings"
)

// Trino cannot group by the alias in TPC-H's query 15, so all engines get the column that it stands for.
var groupByAlias = regexp.MustCompile(`GROUP BY\s+supplier_no`)

func besideDuckDB(e *engines) (ours, theirs *sql.DB, err error) { return e.ours, e.duck, nil }

// standardQueries returns the queries that a table function of DuckDB lists.
func standardQueries(function string, count int, on func(*engines) (ours, theirs *sql.DB, err error)) (workloads []workload) {
	for number := 1; number <= count; number++ {
		workloads = append(workloads, workload{fmt.Sprintf("q%02d", number), func(e *engines) (ours, theirs task, err error) {
			found, err := fetch(e.duck, "SELECT query FROM "+function+"() WHERE query_nr = ?", number)
			if err != nil {
				return ours, theirs, err
			}
			text := strings.TrimRight(found[0][0].text, ";\n")
			text = groupByAlias.ReplaceAllString(text, "GROUP BY l_suppkey")
			ourDB, theirDB, err := on(e)
			return query(ourDB, strings.ReplaceAll(text, `"`, "`")), query(theirDB, text), err
		}})
	}
	return workloads
}
