package migratehive_test

import (
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/source/iofs"

	_ "github.com/hivedriver/hive/migratehive"
)

func Example() {
	dir, _ := os.MkdirTemp("", "warehouse")
	defer os.RemoveAll(dir)
	files, _ := iofs.New(fstest.MapFS{
		"1_orders.up.sql":   {Data: []byte("CREATE TABLE orders (id BIGINT); INSERT INTO orders VALUES (1);")},
		"1_orders.down.sql": {Data: []byte("DROP TABLE orders;")},
	}, ".")

	m, err := migrate.NewWithSourceInstance("iofs", files, "hive:"+dir)
	if err != nil {
		log.Panic(err)
	}
	defer m.Close()
	if err := m.Up(); err != nil {
		log.Panic(err)
	}
	fmt.Println(m.Version())
	// Output: 1 false <nil>
}
