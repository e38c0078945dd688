package main

import "fmt"

func Example() {
	if err := run(nil); err != nil {
		fmt.Println(err)
	}
	// Output:
	// anvil sold for 89.00
	// bolt sold for 1.00
	// product 1 is anvil
	// product 2 is bolt
}
