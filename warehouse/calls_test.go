package warehouse_test

import (
	"fmt"
	"testing"

	"github.com/hivedriver/hive/internal/testenv"
)

func TestInformationSchemaFetchesOnlyWhatItsFilterAllows(t *testing.T) {
	t.Parallel()
	p := start(t, testenv.Open(t, t.TempDir()))
	p.run(`BEGIN; CREATE DATABASE other; CREATE TABLE other.t0 (id INT)`)
	for i := range 5 {
		p.run(fmt.Sprintf(`CREATE TABLE t%d (id INT)`, i))
	}
	p.run(`COMMIT; USE information_schema`)
	for from, want := range map[string]int{
		`columns`:                         6,
		`columns WHERE table_name = 't0'`: 2,
		`tables WHERE table_schema = 'default' AND table_name IN ('t1', 't2', 'none')`:                                       2,
		`tables WHERE table_schema = 'other' OR table_name = 't1'`:                                                           6,
		`tables t JOIN columns c ON t.table_name = c.table_name WHERE t.table_schema = 'other' AND c.table_schema = 'other'`: 2,
		`schemata s LEFT JOIN tables t ON s.schema_name = t.table_schema WHERE t.table_name IS NULL OR t.table_name = 't1'`:  6,
	} {
		fetched := 0
		p.watch(func(call string) {
			if call == "table" {
				fetched++
			}
		})
		p.run(`SELECT * FROM ` + from)
		if p.watch(nil); fetched != want {
			t.Errorf("%s fetched %d tables, want %d", from, fetched, want)
		}
	}
}
