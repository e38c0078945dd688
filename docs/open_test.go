package docs_test

import (
	"database/sql"
	"fmt"
)

import _ "github.com/hivedriver/hive"

// Opening checks a name and connects to nothing, so these need no cluster.
func Example_open() {
	defer inEmptyFolder()()

	db, err := sql.Open("hive", "./warehouse") // embedded catalog, local files
	check(err)
	cluster, err := sql.Open("hive", "thrift://metastore:9083/sales") // Hive Metastore, HDFS
	check(err)
	fmt.Println(db.Ping(), db.Close(), cluster.Close())
	// Output: <nil> <nil> <nil>
}

func Example_siteFiles() {
	db, err := sql.Open("hive", "") // HADOOP_CONF_DIR, HIVE_CONF_DIR, KRB5CCNAME
	check(err)
	fmt.Println(db.Close())
	// Output: <nil>
}

func Example_remoteEngine() {
	db, err := sql.Open("hive", "thrift://metastore/sales?engine=hs2://spark:10000&engine.min_bytes=20GB")
	check(err)
	fmt.Println(db.Close())
	// Output: <nil>
}
