package main

import (
	"context"
	"fmt"
)

func Example() {
	if err := run(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output:
	// sensor utf8 ["attic" "cellar"]
	// mean float64 [26 11.5]
}
