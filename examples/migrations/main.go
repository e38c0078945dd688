// Command migrations applies embedded SQL files with goose and with golang-migrate,
// on an embedded warehouse in a temporary folder. A real program needs only one of the two.
package main

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/source/iofs"

	"github.com/hivedriver/hive/goosehive"
	_ "github.com/hivedriver/hive/migratehive"
)

//go:embed goose migrate
var files embed.FS

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	dir, err := os.MkdirTemp("", "warehouse")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return errors.Join(withGoose(context.Background(), dir), withMigrate(dir))
}

func withGoose(ctx context.Context, dsn string) error {
	db, err := sql.Open("hive", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	migrations, err := fs.Sub(files, "goose")
	if err != nil {
		return err
	}
	provider, err := goosehive.NewProvider(db, migrations)
	if err != nil {
		return err
	}
	applied, err := provider.Up(ctx)
	for _, result := range applied {
		fmt.Println("goose applied", result.Source.Path)
	}
	return err
}

func withMigrate(dsn string) error {
	source, err := iofs.New(files, "migrate")
	if err != nil {
		return err
	}
	m, err := migrate.NewWithSourceInstance("iofs", source, "hive:"+dsn)
	if err != nil {
		return err
	}
	defer m.Close()
	if err := m.Up(); err != nil && !errors.Is(err, migrate.ErrNoChange) {
		return err
	}
	version, _, err := m.Version()
	fmt.Println("golang-migrate is at version", version)
	return err
}
