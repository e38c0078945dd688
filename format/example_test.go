package format_test

import (
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"os"

	_ "github.com/hivedriver/hive"
	"github.com/hivedriver/hive/format"
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/pushdown"
	"github.com/hivedriver/hive/storage"
	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

// words is a format of one BIGINT column, with eight bytes for each row.
type words struct{ column types.Field }

func newWords(_ context.Context, layout format.Layout) (format.Format, error) {
	columns := layout.Storage.Columns
	if len(columns) != 1 || !columns[0].Type.Equal(types.BigInt) {
		return nil, hiveerr.New(hiveerr.Unsupported, "a table of words has one BIGINT column")
	}
	return words{types.Field{Name: columns[0].Name, Type: types.BigInt}}, nil
}

func (f words) Columns() []types.Field                       { return []types.Field{f.column} }
func (words) Splittable(storage.FileInfo) bool               { return true }
func (words) Extension() string                              { return ".words" }
func (words) NewReader([]types.Field) format.Reader          { return &wordReader{} }
func (words) NewWriter(out io.Writer) (format.Writer, error) { return wordWriter{out}, nil }

type wordReader struct {
	file      storage.File
	next, end int64 // rows
	bytes     []byte
	column    vector.Vector
}

// Open takes the rows whose first byte is in the range.
func (r *wordReader) Open(_ context.Context, in format.Input, start, length int64, _ []*pushdown.Domain) error {
	r.file, r.next, r.end = in.File, (start+7)/8, (start+length+7)/8
	return nil
}

func (r *wordReader) Next(ctx context.Context) (int, error) {
	n, offset := min(r.end-r.next, vector.BatchSize), 8*r.next
	if n == 0 {
		return 0, nil
	}
	r.bytes, r.next = vector.Resize(r.bytes, int(8*n)), r.next+n
	return int(n), r.file.ReadAt(ctx, r.bytes, offset)
}

func (r *wordReader) Column(context.Context, int, []uint32) (*vector.Vector, error) {
	r.column.Allocate(types.BigInt, len(r.bytes)/8)
	_, err := binary.Decode(r.bytes, binary.LittleEndian, r.column.Ints)
	return &r.column, err
}

func (*wordReader) Close() {}

type wordWriter struct{ out io.Writer }

func (w wordWriter) Write(batch *vector.Batch) error {
	column := batch.Columns[0].Flatten(new(vector.Vector))
	for row := range batch.Len {
		if column.IsNull(row) {
			return hiveerr.New(hiveerr.BadValue, "a word cannot be NULL")
		}
	}
	return binary.Write(w.out, binary.LittleEndian, column.Ints)
}

func (wordWriter) Buffered() int64 { return 0 }
func (wordWriter) Flush() error    { return nil }
func (wordWriter) Close() error    { return nil }

func ExampleRegister() {
	format.Register("com.example.WordInput", "com.example.WordSerDe", newWords)

	dir, err := os.MkdirTemp("", "warehouse")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	db, err := sql.Open("hive", dir)
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()

	_, err = db.Exec(`CREATE TABLE t (n BIGINT) ROW FORMAT SERDE 'com.example.WordSerDe'
		STORED AS INPUTFORMAT 'com.example.WordInput' OUTPUTFORMAT 'com.example.WordOutput';
		INSERT INTO t VALUES (1), (20), (300)`)
	if err != nil {
		log.Panic(err)
	}
	var sum int64
	err = db.QueryRow("SELECT sum(n) FROM t WHERE n > 1").Scan(&sum)
	fmt.Println(sum, err)
	// Output: 320 <nil>
}
