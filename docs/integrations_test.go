package docs_test

import (
	"fmt"
	"os"
	"testing/fstest"

	"github.com/golang-migrate/migrate/v4"
	"gorm.io/gorm"

	"github.com/hivedriver/hive"
	"github.com/hivedriver/hive/goosehive"
	"github.com/hivedriver/hive/gormhive"
)

import (
	_ "github.com/golang-migrate/migrate/v4/source/file"
	_ "github.com/hivedriver/hive/migratehive"
)

type Order struct {
	ID    int64
	Items hive.Nested[[]Item]          // ARRAY<STRUCT<sku:STRING, unit_price:DECIMAL(10,2)>>
	Tags  hive.Nested[map[string]bool] // MAP<STRING, BOOLEAN>
}

type Item struct {
	SKU       string
	UnitPrice string
}

func Example_nested() {
	db, _, closeAll := prepare(`CREATE TABLE orders (id BIGINT, items ARRAY<STRUCT<sku:STRING, unit_price:DECIMAL(10,2)>>, tags MAP<STRING, BOOLEAN>);
		INSERT INTO orders VALUES (1, array(named_struct('sku', 'bolt', 'unit_price', 0.25)), map('gift', true))`)
	defer closeAll()

	var order Order
	check(db.QueryRow("SELECT * FROM orders").Scan(&order.ID, &order.Items, &order.Tags))
	fmt.Println(order.ID, order.Items.V, order.Tags.V)
	// Output: 1 [{bolt 0.25}] map[gift:true]
}

func Example_gorm() {
	defer inEmptyFolder()()

	type Order struct {
		ID     string   `gorm:"default:uuid()"`
		Total  string   `gorm:"type:decimal(12,2)"`
		Tags   []string `gorm:"serializer:nested"`
		Region string   `gorm:"partition;format:orc"`
	}

	db, err := gorm.Open(gormhive.Open("./warehouse")) // or gormhive.New(sqlDB)
	check(err)
	err = db.AutoMigrate(&Order{})
	check(err)

	pool, err := db.DB()
	check(err)
	defer pool.Close()
	show(pool, "SELECT column_name, data_type, is_partition_key FROM information_schema.columns WHERE table_name = 'orders' ORDER BY ordinal_position")
	// Output:
	// id string NO
	// total decimal(12,2) NO
	// tags array<string> NO
	// region string YES
}

func Example_goose() {
	db, _, closeAll := prepare("CREATE DATABASE shop")
	defer closeAll()
	check(os.CopyFS("migrations", fstest.MapFS{"1_orders.sql": {Data: []byte("-- +goose Up\nCREATE TABLE shop.orders (id BIGINT);")}}))

	provider, err := goosehive.NewProvider(db, os.DirFS("migrations"))
	check(err)
	results, err := provider.Up(ctx)
	check(err)

	fmt.Println(results[0].Source.Path)
	show(db, "SHOW TABLES IN shop")
	// Output:
	// 1_orders.sql
	// orders
}

func Example_migrate() {
	defer inEmptyFolder()()
	check(os.CopyFS("migrations", fstest.MapFS{"1_orders.up.sql": {Data: []byte("CREATE TABLE orders (id BIGINT)")}}))

	m, err := migrate.New("file://migrations", "hive:./warehouse")
	check(err)
	err = m.Up()
	check(err)

	defer m.Close()
	fmt.Println(m.Version())
	// Output: 1 false <nil>
}
