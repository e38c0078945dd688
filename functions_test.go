package hive_test

import (
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hivedriver/hive"
	"github.com/hivedriver/hive/hiveerr"
)

func ExampleRegisterFunction() {
	domain := hive.Func1(func(address string) (sql.Null[string], error) {
		_, domain, found := strings.Cut(address, "@")
		return sql.Null[string]{V: domain, Valid: found}, nil
	})
	domain.Help = "The domain of an email address."
	err := hive.RegisterFunction("email_domain", domain)
	if err != nil && !hiveerr.Is(err, hiveerr.AlreadyExists) {
		log.Fatal(err)
	}

	warehouse, _ := os.MkdirTemp("", "warehouse")
	defer os.RemoveAll(warehouse)
	db, err := sql.Open("hive", warehouse)
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	var name string
	if err := db.QueryRow("SELECT upper(email_domain(?))", "ann@example.com").Scan(&name); err != nil {
		log.Fatal(err)
	}
	fmt.Println(name)
	// Output: EXAMPLE.COM
}

// functionRuns gives each run of a test its own names, as a function stays for the life of the process.
var functionRuns atomic.Int64

func TestUserFunctions(t *testing.T) {
	prefix := fmt.Sprintf("run%d_", functionRuns.Add(1))
	errOdd := errors.New("odd")
	var counter atomic.Int64
	next := hive.Func0(func() (int64, error) { return counter.Add(1), nil })
	next.Volatile = true
	for name, f := range map[string]hive.Function{
		"next": next,
		"half": hive.Func1(func(n int64) (int64, error) {
			if n%2 != 0 {
				return 0, errOdd
			}
			return n / 2, nil
		}),
		"known": hive.Func1(func(f sql.Null[float64]) (bool, error) { return f.Valid, nil }),
		"later": hive.Func2(func(at time.Time, hours int64) (time.Time, error) {
			return at.Add(time.Duration(hours) * time.Hour), nil
		}),
		"cut":  hive.Func3(func(b []byte, from, to int64) ([]byte, error) { return b[from:to], nil }),
		"path": hive.FuncN(func(parts ...string) (string, error) { return strings.Join(parts, "/"), nil }),
	} {
		if err := hive.RegisterFunction(strings.ToUpper(prefix+name), f); err != nil {
			t.Fatal(err)
		}
	}
	db, err := sql.Open("hive", t.TempDir()+"?time_zone=America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	ask := func(query string) (answer sql.NullString, err error) {
		err = db.QueryRow("SELECT " + strings.ReplaceAll(query, "@", prefix)).Scan(&answer)
		return answer, err
	}
	for query, want := range map[string]string{
		"count(DISTINCT @next()) FROM (SELECT explode(array(1, 1, 1))) t":                 "3",
		"sum(if(x % 2 = 0, @half(x), 0)) FROM (SELECT explode(array(2, 3, NULL, 8)) x) t": "5",
		"@half(NULL) IS NULL AND NOT @known(NULL) AND @known('1')":                        "true",
		"string(@later('2024-03-10 01:30:00', 1))":                                        "2024-03-10 03:30:00",
		"@cut('hello', 1, 3)":           "el",
		"@path() || @path('a', 1, 2.5)": "a/1/2.5",
	} {
		if got, err := ask(query); err != nil || got.String != want {
			t.Errorf("%s = %q, %v; want %q", query, got.String, err, want)
		}
	}
	if _, err := ask("@half(3)"); !errors.Is(err, errOdd) {
		t.Errorf("got %v, want the function's own error", err)
	}
	if _, err := ask("@cut('a', 5, 900)"); err == nil || !strings.Contains(err.Error(), "cut panicked") {
		t.Errorf("got %v, want the panic as an error", err)
	}
	for _, name := range []string{"upper", "sum", "explode", prefix + "next", "two words"} {
		if hive.RegisterFunction(name, next) == nil {
			t.Errorf("%s was registered", name)
		}
	}
}
