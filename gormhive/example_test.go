package gormhive_test

import (
	"fmt"
	"log"
	"os"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/hivedriver/hive/gormhive"
)

func Example() {
	dir, _ := os.MkdirTemp("", "warehouse")
	defer os.RemoveAll(dir)
	db, err := gorm.Open(gormhive.Open(dir), &gorm.Config{Logger: logger.Discard})
	if err != nil {
		log.Panic(err)
	}
	pool, _ := db.DB()
	defer pool.Close()

	type Visit struct {
		ID      string   `gorm:"default:uuid()"`
		Pages   []string `gorm:"serializer:nested"`
		Country string   `gorm:"partition"`
	}
	if err := db.AutoMigrate(&Visit{}); err != nil {
		log.Panic(err)
	}
	db.Create([]Visit{{Pages: []string{"home", "cart"}, Country: "NO"}, {Country: "SE"}})
	var visit Visit
	db.First(&visit, "country = ?", "NO")
	fmt.Println(visit.Pages)
	// Output: [home cart]
}
