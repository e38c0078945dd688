package hdfs

import (
	"context"
	"path"

	"github.com/hivedriver/hive/storage"
)

// MakeSharedDir implements [storage.Sharer].
func (f *FileSystem) MakeSharedDir(ctx context.Context, dir string) error {
	return f.on(ctx, dir, func(c *client, name string) error {
		parent, err := c.makeDir(path.Dir(name))
		if err != nil {
			return err
		}
		return c.MkdirAll(name, storage.SharedDirMode(parent))
	})
}
