package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// cell is a value in a form that both engines share.
type cell struct {
	text     string
	number   float64
	isNumber bool
	// unit is the last digit's worth in one of our decimals, and inexact marks a floating number. Where DuckDB
	// gives a DOUBLE for a quotient or mean that Hive gives as a DECIMAL, rounding may part them by a unit.
	unit    float64
	inexact bool
}

type table [][]cell

func cellOf(value any, databaseType string) cell {
	switch v := value.(type) {
	case nil:
		return cell{text: "NULL"}
	case time.Time:
		return cell{text: v.UTC().Format(time.RFC3339Nano)}
	case duckdb.Decimal:
		return cell{text: v.String(), number: v.Float64(), isNumber: true}
	case string:
		if databaseType != "DECIMAL" {
			return cell{text: v}
		}
		number, err := strconv.ParseFloat(v, 64)
		_, fraction, _ := strings.Cut(v, ".")
		return cell{v, number, err == nil, math.Pow10(-len(fraction)), false}
	case int8, int16, int32, int64, uint64, float32, float64, *big.Int:
		text := fmt.Sprint(v)
		number, err := strconv.ParseFloat(text, 64)
		if math.IsNaN(number) || math.IsInf(number, 0) { // DuckDB's answer to a division by zero, where Hive's is NULL
			return cell{text: "NULL"}
		}
		return cell{text: text, number: number, isNumber: err == nil, inexact: databaseType == "DOUBLE" || databaseType == "FLOAT"}
	}
	return cell{text: fmt.Sprint(value)}
}

func fetch(db *sql.DB, query string, args ...any) (result table, err error) {
	rows, err := db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		row := make([]cell, len(columns))
		for i, value := range values {
			row[i] = cellOf(value, columns[i].DatabaseTypeName())
		}
		result = append(result, row)
	}
	return result, cmp.Or(err, rows.Err())
}

// compareCells is 0 for numbers that differ only by the rounding of decimals, or by the order of a floating sum.
func compareCells(a, b cell) int {
	if !a.isNumber || !b.isNumber {
		return cmp.Or(cmp.Compare(strconv.FormatBool(a.isNumber), strconv.FormatBool(b.isNumber)), strings.Compare(a.text, b.text))
	}
	if (a.inexact || b.inexact || a.unit*b.unit > 0 && a.unit != b.unit) && math.Abs(a.number-b.number) <= max(a.unit, b.unit)+1e-9*math.Abs(a.number) {
		return 0
	}
	return cmp.Compare(a.number, b.number)
}

func compareRows(a, b []cell) int { return slices.CompareFunc(a, b, compareCells) }

// difference says how two results differ, in any order of rows, or returns nil.
func difference(ours, theirs table) error {
	if len(ours) != len(theirs) {
		return fmt.Errorf("%d rows, where DuckDB has %d", len(ours), len(theirs))
	}
	if slices.CompareFunc(ours, theirs, compareRows) == 0 {
		return nil
	}
	slices.SortFunc(ours, compareRows)
	slices.SortFunc(theirs, compareRows)
	for i := range ours {
		if compareRows(ours[i], theirs[i]) != 0 {
			return fmt.Errorf("the row %s, where DuckDB has %s", show(ours[i]), show(theirs[i]))
		}
	}
	return nil
}

func show(row []cell) string {
	var texts []string
	for _, c := range row {
		texts = append(texts, c.text)
	}
	return "(" + strings.Join(texts, ", ") + ")"
}
