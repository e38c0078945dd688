package scan_test

import (
	"testing"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/tabletest"
	"github.com/hivedriver/hive/internal/testenv"
	"github.com/hivedriver/hive/scan"
	"github.com/hivedriver/hive/warehouse"
)

func TestAScanFailsAtAFileThatWasReplacedAfterItWasListed(t *testing.T) {
	t.Parallel()
	testenv.Each(t, func(t *testing.T, dsn string) {
		f := tabletest.New(t, dsn)
		table := f.Create("t", tabletest.Stored("textfile", "id:int"), "", nil)
		f.Write(table.Storage, "a", row{1})
		replaced := f.Write(table.Storage, "b", row{2})
		view := warehouse.New(f.Catalog, f.Files, f.Options).View()
		defer view.Close()
		var failure error
		for values, err := range build(t, scan.From(view, table.Name)).Rows(t.Context()) {
			if failure = err; err == nil {
				testenv.Equal(t, values, row{int64(1)})
				testenv.Must(t, f.Files.Remove(t.Context(), replaced))
				f.Write(table.Storage, "b", row{3000})
			}
		}
		testenv.Fails(t, failure, hiveerr.Conflict)
	})
}
