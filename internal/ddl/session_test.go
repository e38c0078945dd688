package ddl_test

import (
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/hivedriver/hive"
	"github.com/hivedriver/hive/internal/testenv"
	"github.com/hivedriver/hive/scan"
	"github.com/hivedriver/hive/storage"
)

// session works in a database of its own. In its SQL, $DB is that database's name,
// $HOME its folder, and $LOCAL a folder on this machine.
type session struct {
	*testing.T
	env       *testenv.Env
	dsn       string
	db        *sql.DB
	on        executor // db, or a transaction of it
	local     string
	variables *strings.Replacer
}

type executor interface {
	Exec(query string, args ...any) (sql.Result, error)
	Query(query string, args ...any) (*sql.Rows, error)
}

func open(t *testing.T, dsn string) *session {
	db, err := sql.Open("hive", dsn)
	testenv.Must(t, err)
	s := &session{T: t, env: testenv.Open(t, dsn), dsn: dsn, db: db, on: db, local: t.TempDir()}
	t.Cleanup(func() { db.Close() })
	s.variables = strings.NewReplacer("$DB", s.env.Database.Name, "$HOME", s.env.Database.Location, "$LOCAL", filepath.ToSlash(s.local))
	return s
}

// each runs a test embedded and on the cluster.
func each(t *testing.T, test func(*session)) {
	t.Parallel()
	testenv.Each(t, func(t *testing.T, dsn string) { test(open(t, dsn)) })
}

// embedded runs a test whose subject does not depend on the catalog or the file system.
func embedded(t *testing.T, test func(*session)) {
	t.Parallel()
	test(open(t, testenv.Embedded(t)))
}

func (s *session) run(statements string, args ...any) {
	s.Helper()
	if _, err := s.on.Exec(s.variables.Replace(statements), args...); err != nil {
		s.Fatalf("%s: %v", statements, err)
	}
}

func (s *session) refuses(statement, text string) {
	s.Helper()
	if _, err := s.on.Exec(s.variables.Replace(statement)); err == nil || !strings.Contains(err.Error(), text) {
		s.Errorf("%s: got %v, want an error with %q", statement, err, text)
	}
}

// query returns each row with | between its cells.
func (s *session) query(query string, args ...any) (lines []string) {
	s.Helper()
	rows, err := s.on.Query(s.variables.Replace(query), args...)
	if err != nil {
		s.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	columns, err := rows.Columns()
	testenv.Must(s, err)
	for rows.Next() {
		cells, targets := make([]string, len(columns)), make([]any, len(columns))
		for i := range targets {
			targets[i] = &sql.NullString{}
		}
		testenv.Must(s, rows.Scan(targets...))
		for i, target := range targets {
			if cells[i] = target.(*sql.NullString).String; !target.(*sql.NullString).Valid {
				cells[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	testenv.Must(s, rows.Err())
	return lines
}

func (s *session) gives(query string, want ...string) {
	s.Helper()
	for i := range want {
		want[i] = s.variables.Replace(want[i])
	}
	if got := s.query(query); !slices.Equal(got, want) {
		s.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

func (s *session) includes(query string, want ...string) {
	s.Helper()
	got := s.query(query)
	for _, line := range want {
		if !slices.Contains(got, s.variables.Replace(line)) {
			s.Errorf("%s\n got %q\nwithout %q", query, got, line)
		}
	}
}

// hasFiles checks how many data files there are below a folder of the database's.
func (s *session) hasFiles(folder string, want int) {
	s.Helper()
	files, err := scan.ListFiles(s.Context(), s.env.Files, storage.Join(s.env.Database.Location, folder))
	if err != nil || len(files) != want {
		s.Errorf("%s has the files %v, %v; want %d", folder, files, err, want)
	}
}

// put writes a file below the database's folder, as another program would.
func (s *session) put(path, contents string) {
	s.Helper()
	file, err := s.env.Files.Create(s.Context(), storage.Join(s.env.Database.Location, path))
	testenv.Must(s, err)
	_, err = file.Write([]byte(contents))
	testenv.Must(s, err)
	testenv.Must(s, file.Close())
}
