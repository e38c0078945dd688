//go:build unix

package embedded

import (
	"os"

	"golang.org/x/sys/unix"
)

// abandon closes the store's file and ends its lock, which a memory map would otherwise keep.
func abandon(file *os.File) {
	_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
	_ = file.Close()
}
