package hdfs

import (
	"context"

	"github.com/hivedriver/hive/storage"
)

// MakeSharedDir implements [storage.Sharer].
func (f *FileSystem) MakeSharedDir(ctx context.Context, dir string) error {
	return f.on(ctx, dir, func(c *client, name string) error {
		_, err := c.makeDirWith(name, storage.SharedDirMode)
		return err
	})
}
