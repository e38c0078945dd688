package main

import "fmt"

func Example() {
	if err := run(); err != nil {
		fmt.Println(err)
	}
	// Output:
	// goose applied 001_products.sql
	// goose applied 002_prices.sql
	// golang-migrate is at version 1
}
