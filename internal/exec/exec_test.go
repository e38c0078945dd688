package exec_test

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hivedriver/hive"
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/sqltest"
	"github.com/hivedriver/hive/internal/testenv"
)

// Row n of t has a key of its own, one that it shares with n+count/2, and one that is NULL for every tenth.
const count = 40_000

var createT = fmt.Sprintf("CREATE TABLE t AS SELECT n, md5(CAST(n AS STRING)) AS own, n %% %d AS pair, if(n %% 10 = 0, NULL, n) AS holes FROM %s x",
	count/2, sqltest.Numbers(count))

// The answers follow from the arithmetic of the rows.
var spilling = map[string]string{
	"SELECT count(*), sum(c), max(c) FROM (SELECT own, count(*) c FROM t GROUP BY own) g":                                        "40000 40000 1",
	"SELECT count(*), sum(size(l)), sum(m - pair) FROM (SELECT pair, collect_set(own) l, max(n) m FROM t GROUP BY pair) g":       "20000 40000 400000000",
	"SELECT count(DISTINCT own), count(DISTINCT pair), count(DISTINCT holes), sum(n) FROM t":                                     "40000 20000 36000 799980000",
	"SELECT count(*), sum(c) FROM (SELECT pair, own, count(*) c FROM t GROUP BY ROLLUP (pair, own)) g":                           "60001 120000",
	"SELECT count(*), sum(a.n - b.n) FROM t a JOIN t b ON a.own = b.own":                                                         "40000 0",
	"SELECT count(*), count(a.own), count(b.own) FROM t a FULL JOIN t b ON a.holes = b.holes AND a.own = b.own":                  "44000 40000 40000",
	"SELECT count(*), count(b.own) FROM t a LEFT JOIN t b ON a.pair = b.pair AND a.n < b.n":                                      "40000 20000",
	"SELECT count(*) FROM t a WHERE NOT EXISTS (SELECT 1 FROM t b WHERE b.holes = a.n AND b.own = a.own)":                        "4000",
	"SELECT count(*), count(i), count_if(i) FROM (SELECT md5(CAST(n * 2 AS STRING)) IN (SELECT own FROM t) i FROM t) g":          "40000 40000 20000",
	"SELECT n FROM (SELECT n, own FROM t ORDER BY pair DESC, n LIMIT 3 OFFSET 30000) s ORDER BY n":                               "4998; 4999; 24999",
	"SELECT sum(r), sum(s) FROM (SELECT rank() OVER w r, sum(n) OVER w s FROM t WINDOW w AS (PARTITION BY pair ORDER BY n)) x":   "60000 999970000",
	"WITH c AS (SELECT n, own FROM t) SELECT count(own), sum(n) FROM (SELECT * FROM c UNION ALL SELECT * FROM c WHERE n < 10) u": "40010 799980045",
}

func TestOperatorsSpillAndFinish(t *testing.T) {
	dir, temporary := testenv.Embedded(t), t.TempDir()
	sqltest.Open(t, dir, createT)
	t.Setenv("TMPDIR", temporary)
	for _, threads := range []string{"1", "3"} {
		for _, limit := range []string{"1MB", "1GB"} {
			config, err := hive.ParseDSN(testenv.With(testenv.With(dir, "memory_limit", limit), "threads", threads))
			testenv.Must(t, err)
			connector, err := hive.NewConnector(config)
			testenv.Must(t, err)
			pool := sql.OpenDB(connector)
			db := sqltest.DB{T: t, Pool: pool, On: pool}
			for query, want := range spilling {
				db.Expect(query, want)
				if threads == "1" {
					plan := strings.Join(db.Rows("EXPLAIN ANALYZE "+query), "\n")
					if strings.Contains(plan, "Spilled") != (limit == "1MB") {
						t.Errorf("under %s:\n%s", limit, plan)
					}
				}
			}
			w, err := connector.Warehouse(t.Context())
			testenv.Must(t, err)
			testenv.Must(t, pool.Close())
			testenv.Equal(t, w.Memory.Available(), w.Memory.Limit())
		}
	}
	left, err := os.ReadDir(temporary)
	testenv.Must(t, err)
	testenv.Equal(t, len(left), 0)
}

// With this many keys some share the upper half of their hash, and are numbered out of turn.
func TestJoinOnManyUniqueCompositeKeys(t *testing.T) {
	db := sqltest.Embedded(t, "CREATE TABLE t AS SELECT n, n % 1000 AS a, n div 1000 * 1000003 AS b FROM "+sqltest.Numbers(300_000)+" x")
	db.Expect("SELECT count(*), count_if(x.n = y.n) FROM t x JOIN t y ON x.a = y.a AND x.b = y.b", "300000 300000")
}

func TestWhatCannotSpillIsRefused(t *testing.T) {
	db := sqltest.Open(t, testenv.With(testenv.Embedded(t), "memory_limit", "4MB"))
	db.Fails("SELECT size(collect_list(space(100))) FROM "+sqltest.Numbers(200_000)+" x", hiveerr.Limit, "memory_limit")
}

func TestJoinKeysPrunePartitionsOfTheOtherSide(t *testing.T) {
	db := sqltest.Embedded(t, "CREATE TABLE facts (n INT) PARTITIONED BY (day STRING)", "CREATE TABLE days (day STRING, holiday BOOLEAN)",
		"INSERT INTO facts SELECT n, concat('d', n % 5) FROM "+sqltest.Numbers(100)+" x", "INSERT INTO days VALUES ('d1', true), ('d2', false)")
	const query = "SELECT count(*) FROM days, facts WHERE facts.day = days.day AND holiday"
	db.Expect(query, "20")
	if plan := strings.Join(db.Rows("EXPLAIN ANALYZE "+query), "\n"); !strings.Contains(plan, "partitions: 1 read") {
		t.Error(plan)
	}
}
