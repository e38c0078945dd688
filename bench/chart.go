package main

import (
	"fmt"
	"math"
	"os"
	"strings"
)

// bar is a workload's ratio, or a suite's mean.
type bar struct {
	name  string
	ratio float64
}

// writeChart draws the ratios as SVG, on a logarithmic scale with losses to the left.
func writeChart(path string, bars []bar) error {
	const even, perDoubling, rowHeight, top = 330.0, 50, 17, 26
	x := func(ratio float64) float64 { return even + perDoubling*math.Log2(min(max(ratio, 0.25), 256)) }
	var svg strings.Builder
	height := top + rowHeight*len(bars) + 4
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="790" height="%d" font-family="sans-serif" font-size="12">`+"\n", height)
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/><text x="8" y="14" font-weight="bold">DuckDB's time / the driver's</text>` + "\n")
	for _, tick := range []float64{0.5, 1, 2, 4, 16, 64, 256} {
		fmt.Fprintf(&svg, `<path d="M%[1]g 20V%[2]d" stroke="#ccc"/><text x="%[1]g" y="14" text-anchor="middle">%[3]g</text>`+"\n", x(tick), height, tick)
	}
	for i, b := range bars {
		y, end, color := top+rowHeight*i, x(b.ratio), "#3b7dbf"
		if b.ratio < 1 {
			color = "#c8502c"
		}
		fmt.Fprintf(&svg, `<text x="8" y="%[1]d">%[2]s</text><rect x="%.1[3]f" y="%[4]d" width="%.1[5]f" height="12" fill="%[6]s"/><text x="%.1[7]f" y="%[1]d">%.3[8]g</text>`+"\n",
			y+10, b.name, min(even, end), y, math.Abs(end-even), color, max(even, end)+4, b.ratio)
	}
	return os.WriteFile(path, []byte(svg.String()+"</svg>\n"), 0o644)
}
