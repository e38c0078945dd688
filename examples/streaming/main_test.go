package main

import "fmt"

func Example() {
	if err := run(); err != nil {
		fmt.Println(err)
	}
	// Output:
	// 2024-03-01 10:00:00 anvil 188.50
	// 2024-03-01 11:00:00 bolt 1.00
}
