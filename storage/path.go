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

// Split takes a path apart as Hadoop does. The scheme and the authority may be absent:
// "hdfs://namenode:8020/t", "file:/t" and "/t" all have the name "/t".
func Split(path string) (scheme, authority, name string) {
	name = path
	if end := strings.IndexAny(path, ":/"); end > 0 && path[end] == ':' {
		scheme, name = path[:end], path[end+1:]
	}
	if rest, found := strings.CutPrefix(name, "//"); found {
		if end := strings.IndexByte(rest, '/'); end >= 0 {
			return scheme, rest[:end], rest[end:]
		}
		return scheme, rest, "/"
	}
	return scheme, "", name
}
