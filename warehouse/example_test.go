package warehouse_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/catalog/embedded"
	"github.com/hivedriver/hive/options"
	"github.com/hivedriver/hive/storage/local"
	"github.com/hivedriver/hive/warehouse"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "warehouse")
	check(err)
	defer os.RemoveAll(dir)
	definitions, err := embedded.Open(dir)
	check(err)
	w := warehouse.New(definitions, local.New(), options.Set{})
	defer w.Close()
	show := func(view *warehouse.View) {
		databases, err := view.Catalog.Databases(ctx)
		check(err)
		state, err := view.State(ctx, "job")
		check(err)
		fmt.Printf("%v %q\n", databases, state)
	}
	early := w.View()
	defer early.Close()
	show(early)

	tx := w.Begin()
	check(tx.View().Catalog.CreateDatabase(ctx, &catalog.Database{Name: "sales"}))
	check(tx.SetState(ctx, "job", []byte("step 1")))
	check(tx.Commit(ctx))

	late := w.View()
	defer late.Close()
	show(early)
	show(late)
	// Output:
	// [default] ""
	// [default] ""
	// [default sales] "step 1"
}
