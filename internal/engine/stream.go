package engine

import (
	"github.com/hivedriver/hive/hiveerr"
	"github.com/hivedriver/hive/internal/plan"
	"github.com/hivedriver/hive/options"
)

// isEndless reports whether a node's rows never end. It refuses one that would wait for the end of such rows.
func isEndless(node plan.Node, checked map[*plan.Shared]bool) (bool, error) {
	inputs := node.Inputs()
	switch n := node.(type) {
	case *plan.Scan:
		return options.Streaming.Get(n.Options) && !n.Lookup, nil
	case *plan.Read:
		if !checked[n.Shared] {
			checked[n.Shared], inputs = true, []*plan.Node{&n.Shared.Root}
		}
	}
	endless := false
	for _, input := range inputs {
		below, err := isEndless(*input, checked)
		if err != nil {
			return false, err
		}
		endless = endless || below
	}
	switch n := node.(type) {
	case *plan.Limit:
		return endless && n.Count == nil, nil
	case *plan.Sort, *plan.Aggregate, *plan.Window, *plan.Read:
		if endless {
			return false, hiveerr.New(hiveerr.Unsupported, "this query needs all rows of a streaming table, so it would never answer; "+
				"read it as it is now with /*+ OPTIONS('streaming-source.enable'='false') */")
		}
	}
	return endless, nil
}
