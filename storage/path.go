package storage

import "strings"

// Join returns the path of names below dir.
func Join(dir string, names ...string) string {
	return strings.TrimSuffix(dir, "/") + "/" + strings.Join(names, "/")
}

// Base returns the last name in a path.
func Base(path string) string {
	path = strings.TrimSuffix(path, "/")
	return path[strings.LastIndexByte(path, '/')+1:]
}

// Dir returns the path of the directory that holds path.
func Dir(path string) string {
	path = strings.TrimSuffix(path, "/")
	return path[:max(strings.LastIndexByte(path, '/'), 0)]
}

// IsHidden reports whether Hive ignores a file or directory of this name.
func IsHidden(name string) bool { return strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") }
