package main

import (
	"fmt"
	"strings"
)

// standardQueries returns the queries that a table function of DuckDB lists.
func standardQueries(function string, count int) (workloads []workload) {
	for number := 1; number <= count; number++ {
		workloads = append(workloads, workload{fmt.Sprintf("q%02d", number), func(e *engines) (ours, theirs task, err error) {
			found, err := fetch(e.duck, "SELECT query FROM "+function+"() WHERE query_nr = ?", number)
			if err != nil {
				return ours, theirs, err
			}
			text := found[0][0].text
			return query(e.ours, strings.ReplaceAll(text, `"`, "`")), query(e.duck, text), nil
		}})
	}
	return workloads
}
