package text_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	_ "github.com/hivedriver/hive"
	"github.com/hivedriver/hive/internal/testenv"
)

// limits has, for each type, two values in SQL that every engine reads alike.
var limits = [][3]string{
	{"BOOLEAN", "true", "false"},
	{"TINYINT", "127", "-128"},
	{"SMALLINT", "32767", "-32768"},
	{"INT", "2147483647", "-2147483648"},
	{"BIGINT", "'9223372036854775807'", "'-9223372036854775808'"},
	{"FLOAT", "'3.4028235E38'", "'-Infinity'"},
	{"DOUBLE", "'1.7976931348623157E308'", "'4.9E-324'"},
	{"DECIMAL(38,10)", "'9999999999999999999999999999.9999999999'", "'-0.0000000001'"},
	{"STRING", `'é世 "q", \\'`, "''"},
	{"VARCHAR(3)", "'世界é'", "' '"},
	{"CHAR(3)", "'abc'", "'a'"},
	{"BINARY", "unhex('00FF0A01')", "unhex('41')"},
	{"DATE", "'9999-12-31'", "'0001-01-01'"},
	{"TIMESTAMP", "'9999-12-31 23:59:59.999999999'", "'0001-01-01 00:00:00'"},
}

func TestHiveReadsWhatWasWritten(t *testing.T) {
	dsn := testenv.Cluster(t)
	db, err := sql.Open("hive", dsn)
	testenv.Must(t, err)
	defer db.Close()

	var columns, names []string
	var values, matches [2][]string
	for i, limit := range limits {
		columns, names = append(columns, fmt.Sprintf("c%d %s", i, limit[0])), append(names, fmt.Sprint("c", i))
		for row := range values {
			value := fmt.Sprintf("CAST(%s AS %s)", limit[1+row], limit[0])
			values[row], matches[row] = append(values[row], value), append(matches[row], fmt.Sprintf("c%d = %s", i, value))
		}
	}
	var script, queries strings.Builder
	var want []string
	const compressed = "STORED AS TEXTFILE TBLPROPERTIES ('hive.exec.compress.output'='true', 'mapreduce.output.fileoutputformat.compress.codec'="
	for i, stored := range []string{
		"STORED AS TEXTFILE", compressed + "'gzip')", compressed + "'deflate')",
		`ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\' COLLECTION ITEMS TERMINATED BY '|' TBLPROPERTIES ('skip.header.line.count'='2', 'skip.footer.line.count'='1')`,
	} {
		fmt.Fprintf(&script, "CREATE TABLE t%d (%s, n MAP<STRING,ARRAY<STRUCT<x:INT,y:STRING>>>) %s;", i, strings.Join(columns, ", "), stored)
		for row := range values {
			fmt.Fprintf(&script, "INSERT INTO t%d SELECT %s, map('k', array(named_struct('x', %d, 'y', 'a,|b')));", i, strings.Join(values[row], ", "), row)
			fmt.Fprintf(&queries, "SELECT n FROM t%d WHERE %s;", i, strings.Join(matches[row], " AND "))
			want = append(want, fmt.Sprintf(`{"k":[{"x":%d,"y":"a,|b"}]}`, row))
		}
		fmt.Fprintf(&script, "INSERT INTO t%d (c0) VALUES (NULL);", i)
		fmt.Fprintf(&queries, "SELECT n FROM t%d WHERE %s IS NULL;", i, strings.Join(names, " IS NULL AND "))
		want = append(want, "NULL")
	}
	script.WriteString(`CREATE TABLE c (a STRING, b STRING, c STRING) ROW FORMAT SERDE '` + openCSV + `';
		INSERT INTO c VALUES ('a,"b"\\', ' é ', NULL);
		CREATE TABLE e (a STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\'; INSERT INTO e VALUES ('\r\n\\N')`)
	queries.WriteString("SELECT * FROM c; SELECT hex(a) FROM e;")
	_, err = db.ExecContext(t.Context(), script.String())
	testenv.Must(t, err)
	testenv.Equal(t, testenv.Hive(t, dsn, queries.String()), append(want, "a,\"b\"\\\t é \tNULL", "0D0A5C4E"))
}
