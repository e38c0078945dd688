package warehouse

import (
	"context"

	"github.com/hivedriver/hive/storage"
)

// Draft is a new file that not even its transaction sees before it is published.
type Draft struct {
	storage.Writer
	tx           *Tx
	path, hidden string
	size         int64
}

// Draft starts a file that is meant for path.
func (tx *Tx) Draft(ctx context.Context, path string) (*Draft, error) {
	hidden := storage.Join(storage.Dir(path), "."+storage.Base(path))
	out, err := tx.view.Files.Create(ctx, hidden)
	if err != nil {
		return nil, err
	}
	return &Draft{Writer: out, tx: tx, path: path, hidden: hidden}, nil
}

// Write adds bytes to the file.
func (d *Draft) Write(p []byte) (int, error) {
	d.size += int64(len(p))
	return d.Writer.Write(p)
}

// Path returns where the file is meant to be.
func (d *Draft) Path() string { return d.path }

// Size returns the bytes written.
func (d *Draft) Size() int64 { return d.size }

// Publish puts the closed file in its place, as a change of the transaction.
func (d *Draft) Publish(ctx context.Context) error {
	return d.tx.view.Files.Rename(ctx, d.hidden, d.path)
}
