package storage

import (
	"context"
	"io/fs"
)

// Sharer is a [FileSystem] that can make a folder for all who may write to its parent.
type Sharer interface {
	// MakeSharedDir is MakeDir, but gives each new folder the mode that [SharedDirMode] returns.
	MakeSharedDir(ctx context.Context, dir string) error
}

// MakeSharedDir makes a folder as a [Sharer] does, or else an ordinary one.
func MakeSharedDir(ctx context.Context, files FileSystem, dir string) error {
	if sharer, ok := files.(Sharer); ok {
		return sharer.MakeSharedDir(ctx, dir)
	}
	return files.MakeDir(ctx, dir)
}

// SharedDirMode returns the permissions of a folder in which all who may write to its parent, even a sticky one,
// may also rename and remove each other's entries.
func SharedDirMode(parent fs.FileMode) fs.FileMode { return 0o700 | parent.Perm() }
