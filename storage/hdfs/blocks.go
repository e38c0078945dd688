package hdfs

import (
	"context"
	"errors"
	"io"
	"reflect"

	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/storage"
)

// Blocks implements [storage.Locator].
func (f *FileSystem) Blocks(ctx context.Context, location string) (blocks []storage.Block, err error) {
	err = f.on(ctx, location, func(c *client, name string) (err error) {
		defer hiveerr.Recover(&err) // a program may be built with a version of the library that has other fields
		file, err := c.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if _, err := file.Read(nil); err != nil && !errors.Is(err, io.EOF) { // asks the namenode, and no datanode
			return err
		}
		// The library keeps the answer, a list of LocatedBlockProto, in a field that it does not export.
		for _, located := range field(reflect.ValueOf(file), "blocks").Seq2() {
			block := storage.Block{Offset: int64(field(located, "Offset").Uint()), Length: int64(field(located, "B", "NumBytes").Uint())}
			for _, datanode := range field(located, "Locs").Seq2() {
				block.Hosts = append(block.Hosts, field(datanode, "Id", "HostName").String())
			}
			blocks = append(blocks, block)
		}
		return nil
	})
	return blocks, err
}

// field follows a path of fields and pointers.
func field(v reflect.Value, names ...string) reflect.Value {
	for _, name := range names {
		v = reflect.Indirect(reflect.Indirect(v).FieldByName(name))
	}
	return v
}
