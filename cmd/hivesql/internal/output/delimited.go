package output

import (
	"io"

	"github.com/hivedriver/hive/internal/engine"
	"github.com/hivedriver/hive/types"
	"github.com/hivedriver/hive/vector"
)

// delimited writes fields as RFC 4180 has them. NULL is an empty field, and an empty string is "".
type delimited struct {
	separator byte
	special   [256]bool
}

func (p Printer) printDelimited(out io.Writer, result engine.Result, separator byte) (int64, error) {
	d := &delimited{separator: separator}
	for _, c := range []byte{separator, '"', '\n', '\r'} {
		d.special[c] = true
	}
	var header []byte
	if !p.NoHeader {
		for _, column := range result.Columns {
			header = append(d.appendField(header, []byte(column.Name)), separator)
		}
		header[len(header)-1] = '\n'
	}
	return printLines(out, result, header, func() encoder {
		var text []byte
		return func(dst []byte, batch *vector.Batch) []byte {
			for row := range batch.Len {
				for _, column := range batch.Columns[:len(result.Columns)] {
					switch layout := column.Type.Layout(); {
					case column.IsNull(row):
					case layout == types.LayoutInteger, layout == types.LayoutFloat:
						dst = appendValue(dst, column, row)
					default:
						text = appendValue(text[:0], column, row)
						dst = d.appendField(dst, text)
					}
					dst = append(dst, separator)
				}
				dst[len(dst)-1] = '\n'
			}
			return dst
		}
	})
}

// appendField also quotes spaces at either end, which readers may trim.
func (d *delimited) appendField(dst, text []byte) []byte {
	plain := len(text) > 0 && text[0] != ' ' && text[len(text)-1] != ' '
	for _, c := range text {
		plain = plain && !d.special[c]
	}
	if plain {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, c := range text {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
