package embedded

import "os"

// abandon closes the store's file, which ends its lock.
func abandon(file *os.File) { _ = file.Close() }
