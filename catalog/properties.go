package catalog

import (
	"encoding/json"

	"github.com/hivedriver/hive/hiveerr"
)

// ExternalProperty is "TRUE" for an [External] table. A catalog keeps it in step with the kind, whichever is changed.
const ExternalProperty = "EXTERNAL"

// The table properties that only this driver knows. Each holds JSON.
const (
	NotNullProperty    = "hive.go.not_null"
	PrimaryKeyProperty = "hive.go.primary_key"
	DefaultsProperty   = "hive.go.defaults"
	ComputedProperty   = "hive.go.computed"
	DroppedProperty    = "hive.go.dropped_columns"
	WatermarkProperty  = "hive.go.watermark"
)

// ComputedColumn is a column that is not stored, such as `proc_time AS PROCTIME()`.
type ComputedColumn struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
}

// Watermark says how far event time has come, as `WATERMARK FOR column AS expression` does.
type Watermark struct {
	Column     string `json:"column"`
	Expression string `json:"expression"`
}

// NotNull returns the names of the columns that are declared NOT NULL.
func (t *Table) NotNull() []string { return property[[]string](t, NotNullProperty) }

// SetNotNull records the names of the columns that are declared NOT NULL.
func (t *Table) SetNotNull(columns []string) {
	setProperty(t, NotNullProperty, columns, len(columns) > 0)
}

// PrimaryKey returns the names of the primary key's columns.
func (t *Table) PrimaryKey() []string { return property[[]string](t, PrimaryKeyProperty) }

// SetPrimaryKey records the names of the primary key's columns.
func (t *Table) SetPrimaryKey(columns []string) {
	setProperty(t, PrimaryKeyProperty, columns, len(columns) > 0)
}

// Defaults returns the SQL text of each DEFAULT, by column name.
func (t *Table) Defaults() map[string]string { return property[map[string]string](t, DefaultsProperty) }

// SetDefaults records the SQL text of each DEFAULT, by column name.
func (t *Table) SetDefaults(defaults map[string]string) {
	setProperty(t, DefaultsProperty, defaults, len(defaults) > 0)
}

// Computed returns the computed columns.
func (t *Table) Computed() []ComputedColumn { return property[[]ComputedColumn](t, ComputedProperty) }

// SetComputed records the computed columns.
func (t *Table) SetComputed(columns []ComputedColumn) {
	setProperty(t, ComputedProperty, columns, len(columns) > 0)
}

// Watermark returns the table's watermark, or nil.
func (t *Table) Watermark() *Watermark { return property[*Watermark](t, WatermarkProperty) }

// SetWatermark records the table's watermark; nil removes it.
func (t *Table) SetWatermark(watermark *Watermark) {
	setProperty(t, WatermarkProperty, watermark, watermark != nil)
}

// DroppedColumns returns the names of the dropped columns whose values may still be in files.
func (t *Table) DroppedColumns() []string { return property[[]string](t, DroppedProperty) }

// SetDroppedColumns records the names of the dropped columns whose values may still be in files.
func (t *Table) SetDroppedColumns(columns []string) {
	setProperty(t, DroppedProperty, columns, len(columns) > 0)
}

// CheckProperties reports a property of the driver's own that is malformed, which the methods above take for absent.
func (t *Table) CheckProperties() error {
	for _, expected := range []struct {
		key  string
		into any
	}{
		{NotNullProperty, new([]string)},
		{PrimaryKeyProperty, new([]string)},
		{DefaultsProperty, new(map[string]string)},
		{ComputedProperty, new([]ComputedColumn)},
		{WatermarkProperty, new(Watermark)},
	} {
		if text, given := t.Properties[expected.key]; given {
			if err := json.Unmarshal([]byte(text), expected.into); err != nil {
				return hiveerr.New(hiveerr.Invalid, "table property %s is malformed: %w", expected.key, err).InTable(t.Name.String())
			}
		}
	}
	return nil
}

func property[T any](t *Table, key string) (absent T) {
	text, given := t.Properties[key]
	if !given {
		return absent
	}
	var value T
	if json.Unmarshal([]byte(text), &value) != nil {
		return absent
	}
	return value
}

func setProperty[T any](t *Table, key string, value T, present bool) {
	if !present {
		delete(t.Properties, key)
		return
	}
	if t.Properties == nil {
		t.Properties = map[string]string{}
	}
	text, _ := json.Marshal(value) // strings cannot fail
	t.Properties[key] = string(text)
}
