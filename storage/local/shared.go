package local

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hivedriver/hive/storage"
)

// MakeSharedDir implements [storage.Sharer].
func (fileSystem) MakeSharedDir(ctx context.Context, dir string) error {
	return on(ctx, dir, func(name string) error {
		name = filepath.Clean(name)
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			return nil
		}
		parent, err := makeDir(filepath.Dir(name))
		if err == nil {
			_, err = makeDir(name)
		}
		if err == nil {
			_ = os.Chmod(name, storage.SharedDirMode(parent)|parent&fs.ModeSetgid) // as in Create
		}
		return err
	})
}
