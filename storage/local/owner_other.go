//go:build !unix

package local

import "io/fs"

func ownerOf(fs.FileInfo) string { return "" }
