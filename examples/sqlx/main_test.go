package main

import "fmt"

func Example() {
	if err := run(); err != nil {
		fmt.Println(err)
	}
	// Output:
	// 1 99.75 [{anvil 1} {bolt 1}]
	// 2 0.50 [{bolt 2}]
}
