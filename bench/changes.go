package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
)

// changeWorkloads change orders, which has a Parquet file for each of its 80 months. DuckDB cannot change such files,
// so it does what its users do: it finds the months that match, and copies them to new files with the change made.
var changeWorkloads = []workload{
	change{name: "update-one-row", statement: "UPDATE changed SET o_totalprice = o_totalprice + 1 WHERE o_orderkey = 4200001",
		matches: "o_orderkey = 4200001", rows: "SELECT * REPLACE (CAST(o_totalprice + (o_orderkey = 4200001)::INT AS DECIMAL(15,2)) AS o_totalprice) FROM old"}.workload(),
	change{name: "update-every-file", statement: "UPDATE changed SET o_orderpriority = '0-NOW' WHERE o_orderkey % 10 = 1",
		matches: "o_orderkey % 10 = 1", rows: "SELECT * REPLACE (if(o_orderkey % 10 = 1, '0-NOW', o_orderpriority) AS o_orderpriority) FROM old"}.workload(),
	change{name: "delete-one-customer", statement: "DELETE FROM changed WHERE o_custkey = 4241",
		matches: "o_custkey = 4241", rows: "FROM old WHERE o_custkey <> 4241"}.workload(),
	change{name: "delete-from-every-file", statement: "DELETE FROM changed WHERE o_orderkey % 10 = 1",
		matches: "o_orderkey % 10 = 1", rows: "FROM old WHERE o_orderkey % 10 <> 1"}.workload(),
	upsert("merge-ten-rows", "o_orderkey <= 34"),
	upsert("merge-a-tenth", "o_orderkey % 10 = 1"),
}

// change is a statement, and the same as DuckDB's query on the table old, which holds the months that have a match.
type change struct{ name, statement, matches, rows string }

// upsert merges some orders at a new price, every other one under a new key.
func upsert(name, picked string) workload {
	source := `(SELECT o_orderkey * (1 - 2 * (o_custkey % 2)) AS o_orderkey, o_custkey, o_orderstatus, CAST(o_totalprice + 1 AS DECIMAL(15,2)) AS o_totalprice,
		o_orderdate, o_orderpriority, o_clerk, o_shippriority, o_comment, ` + monthOfOrder + " FROM orders WHERE " + picked + ") s"
	return change{
		name: name, matches: "o_orderkey IN (SELECT o_orderkey FROM " + source + ")",
		statement: "MERGE INTO changed t USING " + source + ` ON t.o_orderkey = s.o_orderkey
			WHEN MATCHED THEN UPDATE SET o_totalprice = s.o_totalprice WHEN NOT MATCHED THEN INSERT *`,
		rows: "SELECT t.* REPLACE (coalesce(s.o_totalprice, t.o_totalprice) AS o_totalprice) FROM old t LEFT JOIN " + source + " ON t.o_orderkey = s.o_orderkey" +
			" UNION ALL SELECT s.* FROM " + source + " ANTI JOIN changed t ON t.o_orderkey = s.o_orderkey",
	}.workload()
}

const monthOfOrder = "CAST(year(o_orderdate) * 100 + month(o_orderdate) AS INT) AS placed"

func monthlyFiles(folder string) string {
	return "read_parquet(" + quote(folder+"/placed=*/[!_.]*") + ", hive_partitioning = true)"
}

func (c change) workload() workload {
	return workload{c.name, func(e *engines) (ours, theirs task, err error) {
		const summary = "SELECT placed, count(*), sum(o_orderkey), sum(o_totalprice), min(o_orderpriority), max(o_comment) FROM (%s) GROUP BY placed"
		original, output := filepath.Join(e.scratch, "original"), filepath.Join(e.scratch, "output")
		const fill = "SELECT *, " + monthOfOrder + " FROM orders"
		columns, err := e.columns("FROM orders")
		err = cmp.Or(err, once(original, func(dir string) error {
			return execute(e.duck, "COPY ("+fill+") TO "+quote(dir)+" (FORMAT parquet, PARTITION_BY placed)")
		}), execute(e.duck, "CREATE OR REPLACE VIEW changed AS FROM "+monthlyFiles(original)),
			execute(e.ours, "CREATE TABLE IF NOT EXISTS changed ("+columns+") PARTITIONED BY (placed INT)"))

		ours = task{
			reset: func() error { return execute(e.ours, "INSERT OVERWRITE TABLE changed "+fill) },
			timed: func() error { return execute(e.ours, c.statement) },
		}
		ours.check = func() (table, error) {
			err := cmp.Or(ours.reset(), ours.timed())
			result, readErr := fetch(e.duck, fmt.Sprintf(summary, "FROM "+monthlyFiles(filepath.Join(e.scratch, "warehouse", "changed"))))
			return result, cmp.Or(err, readErr)
		}
		theirs = task{timed: func() error { _, err := c.copyChanged(e.duck, output); return err }}
		theirs.check = func() (table, error) {
			months, err := c.copyChanged(e.duck, output)
			result, readErr := fetch(e.duck, fmt.Sprintf(summary, "FROM changed WHERE placed NOT IN "+months+" UNION ALL FROM "+monthlyFiles(output)))
			return result, cmp.Or(err, readErr)
		}
		return ours, theirs, err
	}}
}

// copyChanged returns the list of the months that the output replaces.
func (c change) copyChanged(duck *sql.DB, output string) (string, error) {
	found, err := fetch(duck, "SELECT DISTINCT placed FROM changed WHERE "+c.matches)
	if err != nil {
		return "", err
	}
	var months []string
	for _, row := range found {
		months = append(months, row[0].text)
	}
	list := "(" + strings.Join(months, ", ") + ")"
	return list, execute(duck, "COPY (WITH old AS (FROM changed WHERE placed IN "+list+") "+c.rows+") TO "+quote(output)+" (FORMAT parquet, PARTITION_BY placed, OVERWRITE)")
}
