// Command quickstart does the driver's main job on an embedded warehouse in a temporary folder:
// partitioned inserts, a pruned query, a dimension join and prepared lookups.
// Give it a data source name, such as thrift://localhost:9083, to do the same on a cluster.
package main

import (
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"

	_ "github.com/hivedriver/hive"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) (err error) {
	if len(args) == 0 {
		dir, err := os.MkdirTemp("", "warehouse")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		args = []string{dir}
	}
	db, err := sql.Open("hive", args[0])
	if err != nil {
		return err
	}
	defer db.Close()

	_, err = db.Exec(`
		BEGIN;
		CREATE TABLE quickstart_products (id INT, name STRING) TBLPROPERTIES ('lookup.join.cache.ttl' = '10 min');
		CREATE TABLE quickstart_sales (product INT, amount DECIMAL(10,2)) PARTITIONED BY (day DATE);
		INSERT INTO quickstart_products VALUES (1, 'anvil'), (2, 'bolt');
		INSERT INTO quickstart_sales VALUES (1, 99.50, '2024-03-01'), (2, 0.25, '2024-03-02'), (2, 0.75, '2024-03-02'), (1, 89.00, '2024-03-03');
		COMMIT`)
	if err != nil {
		return err
	}
	defer func() {
		_, dropErr := db.Exec("DROP TABLE quickstart_products; DROP TABLE quickstart_sales")
		err = errors.Join(err, dropErr)
	}()
	if err := report(db); err != nil {
		return err
	}
	return lookUp(db)
}

// report reads only the partitions from the second of March on.
func report(db *sql.DB) error {
	rows, err := db.Query(`
		SELECT p.name, sum(s.amount)
		FROM quickstart_sales s JOIN quickstart_products FOR SYSTEM_TIME AS OF PROCTIME() p ON s.product = p.id
		WHERE s.day >= ? GROUP BY p.name ORDER BY p.name`, "2024-03-02")
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var name, total string
		if err := rows.Scan(&name, &total); err != nil {
			return err
		}
		fmt.Println(name, "sold for", total)
	}
	return rows.Err()
}

// lookUp is answered from memory after its first read.
func lookUp(db *sql.DB) error {
	product, err := db.Prepare("SELECT name FROM quickstart_products WHERE id = ?")
	if err != nil {
		return err
	}
	defer product.Close()
	for id := 1; id <= 2; id++ {
		var name string
		if err := product.QueryRow(id).Scan(&name); err != nil {
			return err
		}
		fmt.Println("product", id, "is", name)
	}
	return nil
}
