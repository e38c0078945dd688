// Package storage puts local files and HDFS behind one interface.
//
// A path is a Hadoop path such as "file:///data/t" or "hdfs://namenode:8020/t/p=a%2Fb". It looks like
// a URL but is never escaped or unescaped: every byte after the authority is part of a file's name.
package storage

import (
	"context"
	"io"
	"time"
)

// FileSystem is a tree of files. It is safe for concurrent use.
//
// Its errors are [*hiveerr.Error] values that name the file, and match [fs.ErrNotExist],
// [fs.ErrExist] and [fs.ErrPermission] where those apply.
type FileSystem interface {
	// Stat describes a file or directory.
	Stat(ctx context.Context, path string) (FileInfo, error)
	// List describes the entries of a directory, hidden ones too, in order of name.
	List(ctx context.Context, dir string) ([]FileInfo, error)
	// Open opens a file for reading.
	Open(ctx context.Context, path string) (File, error)
	// Create makes a file and any missing parents. It fails if the file exists, atomically.
	// The context governs the Writer too.
	Create(ctx context.Context, path string) (Writer, error)
	// MakeDir makes a directory and any missing parents. It succeeds if the directory exists.
	MakeDir(ctx context.Context, dir string) error
	// Rename atomically moves a file or directory, within one file system and to an existing parent.
	// A file replaces a file. In every other case the target must not exist.
	Rename(ctx context.Context, from, to string) error
	// Remove deletes a file or an empty directory.
	Remove(ctx context.Context, path string) error
	// RemoveAll deletes a file or a tree. It succeeds if there is none.
	RemoveAll(ctx context.Context, path string) error
	// SyncDir makes the creations, renames and removals in a directory survive a power failure.
	SyncDir(ctx context.Context, dir string) error
}

// FileInfo describes a file or directory.
type FileInfo struct {
	Path    string
	Size    int64
	ModTime time.Time
	IsDir   bool
	Owner   string // a user's name or number; only Stat gives it, and not on Windows
}

// File is a file that is open for reading. It is safe for concurrent use.
type File interface {
	// ReadAt fills p from the offset, or fails; past the end of the file, with [io.ErrUnexpectedEOF].
	// A call to HDFS costs about as much as a megabyte, so callers merge nearby ranges and read forward.
	ReadAt(ctx context.Context, p []byte, offset int64) error
	io.Closer
}

// Sized is a [File] that knows its size, by which a scan tells that it is not the file that was listed.
type Sized interface {
	Size() (int64, error)
}

// Writer writes a new file.
type Writer interface {
	io.Writer
	// Close finishes the file. Once it has returned nil, the contents are durable.
	Close() error
	// Abort gives the file up and releases what it holds. It does nothing after Close.
	Abort()
}
