package bind_test

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	_ "github.com/hivedriver/hive"
	"github.com/hivedriver/hive/internal/testenv"
)

// database is one connection to a warehouse.
type database struct {
	t    testing.TB
	conn *sql.Conn
}

func open(t testing.TB, statements ...string) database {
	t.Helper()
	return connect(t, testenv.Embedded(t), statements...)
}

func connect(t testing.TB, dsn string, statements ...string) database {
	t.Helper()
	pool, err := sql.Open("hive", dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { pool.Close() })
	conn, err := pool.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	db := database{t, conn}
	for _, statement := range statements {
		db.exec(statement)
	}
	return db
}

func openWithTables(t testing.TB) database {
	return open(t,
		"CREATE TABLE a (id INT, k INT, v INT)",
		"INSERT INTO a VALUES (1, 1, 10), (2, 2, 20), (3, 2, 30), (4, 3, NULL), (5, NULL, 50), (6, 5, 5)",
		"CREATE TABLE b (k INT, w INT)",
		"INSERT INTO b VALUES (2, 20), (2, 25), (3, NULL), (4, 5), (NULL, 50)")
}

// withAndWithoutRules runs check twice, since a bound plan must be right before any rule rewrites it.
func (db database) withAndWithoutRules(check func()) {
	check()
	db.exec("SET planner.disabled_rules = all")
	check()
	db.exec("RESET planner.disabled_rules")
}

// exec returns the number of rows affected.
func (db database) exec(statement string, args ...any) int64 {
	db.t.Helper()
	result, err := db.conn.ExecContext(db.t.Context(), statement, args...)
	if err != nil {
		db.t.Fatalf("%.500s: %v", statement, err)
	}
	affected, err := result.RowsAffected()
	if err != nil {
		db.t.Fatal(err)
	}
	return affected
}

// query returns the names of the columns, and each row as its values with spaces between.
func (db database) query(query string, args ...any) (names, lines []string, err error) {
	rows, err := db.conn.QueryContext(db.t.Context(), query, args...)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	if names, err = rows.Columns(); err != nil {
		return nil, nil, err
	}
	values, places := make([]any, len(names)), make([]any, len(names))
	for i := range values {
		places[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(places...); err != nil {
			return nil, nil, err
		}
		lines = append(lines, strings.ReplaceAll(strings.TrimSuffix(fmt.Sprintln(values...), "\n"), "<nil>", "NULL"))
	}
	return names, lines, rows.Err()
}

func (db database) rows(query string, args ...any) []string {
	db.t.Helper()
	_, lines, err := db.query(query, args...)
	if err != nil {
		db.t.Errorf("%.500s: %v", query, err)
	}
	return lines
}

// expect compares the rows with want, which has "; " between them. They are sorted as text unless the query ends in an ORDER BY.
func (db database) expect(query, want string, args ...any) {
	db.t.Helper()
	lines := db.rows(query, args...)
	if _, tail, ordered := strings.Cut(query, " ORDER BY "); !ordered || strings.Count(tail, ")") > strings.Count(tail, "(") {
		slices.Sort(lines)
	}
	if got := strings.Join(lines, "; "); got != want {
		db.t.Errorf("%.500s\n got %.500s\nwant %s", query, got, want)
	}
}

func (db database) expectError(statement, want string, args ...any) {
	db.t.Helper()
	if _, _, err := db.query(statement, args...); err == nil || !strings.Contains(err.Error(), want) {
		db.t.Errorf("%.500s\n got error %.500v\nwant one with %q", statement, err, want)
	}
}
