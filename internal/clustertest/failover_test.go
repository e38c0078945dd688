package clustertest

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/sqltest"
	"github.com/hivedriver/hive/internal/testenv"
	"github.com/hivedriver/hive/options"
	"github.com/hivedriver/hive/storage"
)

func TestDeadAndSilentServersComeFirst(t *testing.T) {
	dsn := testenv.Cluster(t)
	location := testenv.Open(t, dsn).Database.TableLocation("t")
	_, namenode, _ := storage.Split(location)
	dsn = strings.Replace(dsn, "thrift://", "thrift://"+testenv.DeadAddress(t)+","+testenv.SilentAddress(t)+",", 1)
	for key, text := range map[string]string{
		options.MetastoreConnectTimeout.Key: "1 s", options.HDFSTimeout.Key: "2 s", "dfs.ha.namenodes.ha": "dead,silent,live",
		"dfs.namenode.rpc-address.ha.dead": testenv.DeadAddress(t), "dfs.namenode.rpc-address.ha.silent": testenv.SilentAddress(t),
		"dfs.namenode.rpc-address.ha.live": namenode,
	} {
		dsn = with(dsn, key, text)
	}
	sqltest.Open(t, dsn, "CREATE TABLE t AS SELECT 7 AS n").Expect("SELECT n FROM t", "7")
	_, err := testenv.Open(t, dsn).Files.Stat(t.Context(), strings.Replace(location, namenode, "ha", 1))
	must(t, err)
}

func TestHungServersObeyTheContext(t *testing.T) {
	dsn := testenv.Cluster(t)
	proxy := testenv.NewProxy(t, testenv.Metastore(t, dsn))
	db := sqltest.Open(t, strings.Replace(dsn, testenv.Metastore(t, dsn), proxy.Address, 1), "CREATE TABLE t AS SELECT 7 AS n")
	hangs := func(query string) {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		_, err := db.On.ExecContext(ctx, query)
		testenv.Fails(t, err, hiveerr.Canceled)
	}
	proxy.Once("get_table_req", testenv.Swallow)
	hangs("SELECT n FROM t")
	db.Exec("SET engine=hs2://" + testenv.SilentAddress(t))
	hangs("SELECT n FROM t")
	db.Exec("SET engine.connect_timeout=50 ms")
	db.Fails("SELECT n FROM t", hiveerr.Unavailable, "timeout")
	db.Exec("SET engine=local")
	db.Expect("SELECT n FROM t", "7")
}

// TestServersDieInMidWrite kills each server in turn under one *sql.DB, which keeps overwriting two tables in a transaction.
func TestServersDieInMidWrite(t *testing.T) {
	dsn := testenv.Secured(t)
	t.Cleanup(func() { testenv.Control(t, dsn, "start") })
	db := pool(t, with(dsn, "lease_timeout", "2 s"))
	db.Exec(`CREATE TABLE a (version INT); INSERT INTO a VALUES (0); INSERT INTO a VALUES (0);
		CREATE TABLE b (version INT) PARTITIONED BY (k INT); INSERT INTO b VALUES (0, 1), (0, 2)`)
	version := 0
	for _, server := range []string{"metastore", "datanode", "namenode"} {
		committed, failed := make(chan struct{}, 1), make(chan error)
		go func() {
			for {
				if err := overwrite(t.Context(), db, version+1); err != nil {
					failed <- err
					return
				}
				if version++; len(committed) == 0 {
					committed <- struct{}{}
				}
			}
		}()
		select {
		case <-committed:
		case err := <-failed:
			t.Fatalf("before the %s was killed: %v", server, err)
		}
		testenv.Control(t, dsn, "kill", server)
		failure := <-failed
		t.Logf("without the %s, after version %d: %v", server, version, failure)
		testenv.Control(t, dsn, "start")

		whole := func(v int) string { return strings.ReplaceAll("v 0; v 0; v 1; v 2", "v", fmt.Sprint(v)) }
		const both = "SELECT version, 0 AS k FROM a UNION ALL SELECT version, k FROM b ORDER BY k"
		got := strings.Join(db.Rows(both), "; ")
		if got == whole(version+1) && hiveerr.Is(failure, hiveerr.UnknownOutcome) {
			version++
		} else if got != whole(version) {
			t.Fatalf("version %d was acknowledged, and the tables hold %s", version, got)
		}
		pool(t, dsn).Expect(both, whole(version))
	}
	must(t, overwrite(t.Context(), db, version+1))
}

func overwrite(ctx context.Context, db sqltest.DB, version int) error {
	_, err := db.Pool.ExecContext(ctx, "BEGIN; INSERT OVERWRITE a SELECT $1 FROM a; INSERT OVERWRITE b SELECT $1, k FROM b; COMMIT", version)
	return err
}
