package embedded

import (
	"reflect"
	"testing"

	"github.com/hivedriver/hive/catalog"
	"github.com/hivedriver/hive/types"
)

func FuzzRecords(f *testing.F) {
	r, column := relocation{"file:///w"}, catalog.Column{Name: "id", Type: types.Int}
	f.Add(r.encodeTable("id", &catalog.Table{
		Properties: map[string]string{"a": "b"}, Storage: catalog.StorageDescriptor{Location: "file:///w/t", Columns: []catalog.Column{column}},
	}))
	f.Add(r.encodePartition("hash", &catalog.Partition{}))
	f.Add(encodeStatistics(column, catalog.ColumnStatistics{}))
	f.Fuzz(func(t *testing.T, record []byte) {
		_, _ = r.decodeDatabase("d", record)
		_, _, _ = r.decodePartition("p", record)
		_, _, _ = decodeStatistics(column, record)
		if id, table, err := r.decodeTable(catalog.TableName{}, record); err == nil {
			if _, again, err := r.decodeTable(catalog.TableName{}, r.encodeTable(id, table)); err != nil || !reflect.DeepEqual(again.Properties, table.Properties) {
				t.Errorf("%+v came back as %+v, %v", table, again, err)
			}
		}
	})
}
