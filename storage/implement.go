package storage

import (
	"errors"
	"io"
	"io/fs"

	"github.com/hivedriver/hive/hiveerr"
)

// The functions of this file serve the implementations of [FileSystem].

// Error returns err as a [*hiveerr.Error] that names the file, or nil if err is nil.
func Error(err error, path string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF) && errors.Unwrap(err) == nil:
		err = hiveerr.New(hiveerr.Corrupt, "the file is shorter than expected: %w", io.ErrUnexpectedEOF)
	}
	return hiveerr.From(err, hiveerr.IO).InFile(path)
}

// Describe returns what info says of the file at path. A directory has the size 0.
func Describe(path string, info fs.FileInfo) FileInfo {
	if info.IsDir() {
		return FileInfo{Path: path, ModTime: info.ModTime(), IsDir: true}
	}
	return FileInfo{Path: path, Size: info.Size(), ModTime: info.ModTime()}
}

// DirMode returns the permissions of a new directory, given its parent's mode. Whoever may read the parent may
// read it, and the parent's group may write if it may there, unless the parent is sticky, as shared folders are.
func DirMode(parent fs.FileMode) fs.FileMode {
	if parent&fs.ModeSticky != 0 {
		return 0o700 | parent&0o055
	}
	return 0o700 | parent&0o075
}

// FileMode returns the permissions of a new file, given its parent's mode, by the rule of [DirMode].
// Files are replaced, never changed, so only the owner may write: then a file's contents are its owner's word.
func FileMode(parent fs.FileMode) fs.FileMode { return DirMode(parent) &^ 0o133 }
