package main

import (
	"cmp"
	"fmt"
	"path/filepath"
)

// functionWorkloads covers each family of functions and types, on the table of [mixed].
var functionWorkloads = []workload{
	onMixed("case-and-trim", "max(upper(words)), max(trim(lower(words)))", ""),
	onMixed("substring-concat", "max(concat(substr(words, 3, 9), '-', reverse(code))), sum(length(replace(words, 'the', 'a')))", ""),
	onMixed("long-text", "sum(instr(essay, 'packages')), max(substr(essay, 200, 20)), count_if(essay LIKE '%ideas%bold')", ""),
	onMixed("split", "sum(nullif(size(split(words, ' ')), -1)), max(split(words, ' ')[1])", "sum(len(split(words, ' '))), max(split(words, ' ')[2])"),
	onMixed("regexp-match", "count_if(words RLIKE '(bold|even) [a-z]+s')", "count_if(regexp_matches(words, '(bold|even) [a-z]+s'))"),
	onMixed("regexp-extract", "max(regexp_extract(code, '([0-9]+)-([0-9]+)', 2))", ""),
	onMixed("regexp-replace", "sum(length(regexp_replace(words, '[aeiou]+', '_')))", "sum(length(regexp_replace(words, '[aeiou]+', '_', 'g')))"),
	onMixed("json", "max(get_json_object(document, '$.order.code'))", "max(document ->> '$.order.code')"),
	onMixed("hashes", "max(md5(code)), max(sha2(code, 256))", "max(md5(code)), max(sha256(code))"),
	onMixed("math", "sum(sqrt(ratio) + ln(ratio + 1)), sum(round(sqrt(ratio), 2)), sum(abs(skewed) % 7), sum(floor(ratio))", ""),
	onMixed("decimals", "sum(price * price), sum(round(price * 1.075, 2)), max(CAST(price AS DECIMAL(38,10)) * 3)", ""),
	onMixed("wide-decimals", "round(sum(CAST(price AS DECIMAL(38,18)) + CAST(id AS DECIMAL(38,18))), 2), count_if(CAST(price AS DECIMAL(38,18)) * 2 > 1000)", ""),
	onMixed("decimal-division", "round(sum(price / (skewed + 1)), -3)", "round(sum(price / (skewed + 1)), -3)"),
	onMixed("date-parts", "sum(year(moment) + month(moment) + hour(moment)), max(date_add(CAST(moment AS DATE), skewed % 100))",
		"sum(year(moment) + month(moment) + hour(moment)), max(CAST(moment AS DATE) + CAST(skewed % 100 AS INT))"),
	onMixed("date-format", "max(date_format(moment, 'dd/MM/yyyy HH:mm'))", "max(strftime(moment, '%d/%m/%Y %H:%M'))"),
	onMixed("casts", "max(CAST(CAST(moment AS STRING) AS TIMESTAMP)), sum(CAST(CAST(id AS STRING) AS BIGINT)), sum(CAST(CAST(price AS STRING) AS DOUBLE))", ""),
	onMixed("conditions", "sum(CASE WHEN skewed < 5 THEN price WHEN ratio > 50 THEN -price END), sum(coalesce(skewed, id)), sum(CASE WHEN id % 3 = 0 THEN 1 ELSE 0 END)", ""),
	onMixed("statistics", "stddev_samp(ratio), corr(ratio, id), percentile(id, 0.9)", "stddev_samp(ratio), corr(ratio, id), quantile_cont(id, 0.9)"),
	onMixed("translate-and-pad", "max(translate(words, 'abc', 'xyz')), max(lpad(code, 20, '*')), max(right(words, 10))", ""),
	onMixed("printf-and-hex", "max(printf('%d-%s', id, code)), max(hex(code))", ""),
	onMixed("intervals", "max(moment + INTERVAL 1 DAY * (id % 100)), max(date_trunc('month', moment))", ""),
	mixed("pivot", "SELECT o_orderdate, sum(CASE WHEN o_orderpriority = '1-URGENT' THEN o_totalprice END), sum(CASE WHEN o_orderpriority = '2-HIGH' THEN o_totalprice END), "+
		"sum(CASE WHEN o_orderpriority = '5-LOW' THEN o_totalprice END) FROM orders GROUP BY o_orderdate", ""),
	mixed("grouped-extremes", "SELECT max(a), max(b) FROM (SELECT min(words) AS a, max_by(code, id) AS b FROM mixed GROUP BY customer.id) t", ""),
	mixed("grouped-median", "SELECT sum(m) FROM (SELECT median(ratio) AS m FROM mixed GROUP BY customer.id) t", ""),
	mixed("string-agg", "SELECT sum(length(s)) FROM (SELECT string_agg(code, ',') AS s FROM mixed GROUP BY customer.id) t", ""),
	onMixed("struct-field", "sum(customer.id), max(customer.clerk)", ""),
	onMixed("array-and-map", "sum(size(tags)), count_if(array_contains(tags, 'the')), sum(counts['low'])", "sum(len(tags)), count_if(list_contains(tags, 'the')), sum(counts['low'])"),
	mixed("explode", "SELECT tag, count(*) FROM mixed LATERAL VIEW explode(tags) x AS tag GROUP BY tag", "SELECT tag, count(*) FROM (SELECT unnest(tags) AS tag FROM mixed) GROUP BY tag"),
	mixed("collect", "SELECT sum(size(l)) FROM (SELECT collect_list(code) AS l FROM mixed GROUP BY customer.id) t", "SELECT sum(len(l)) FROM (SELECT list(code) AS l FROM mixed GROUP BY customer.id) t"),
	mixed("skewed-join", "SELECT count(*), sum(b.price) FROM mixed a JOIN mixed b ON a.skewed = b.id", ""),
	mixed("text-join", "SELECT count(*), sum(b.price) FROM mixed a JOIN mixed b ON a.code = b.code AND a.id <= b.id", ""),
	mixed("long-text-groups", "SELECT count(DISTINCT essay) FROM mixed", ""),
	mixed("small-query", "SELECT r_name, count(*) FROM nation JOIN region ON n_regionkey = r_regionkey GROUP BY r_name ORDER BY 1", ""),
}

func onMixed(name, ours, theirs string) workload {
	return mixed(name, "SELECT "+ours+" FROM mixed", "SELECT "+cmp.Or(theirs, ours)+" FROM mixed")
}

// mixed runs a query, or its form in DuckDB's dialect, on a table made from orders, which has NULLs, skew, long texts and nested types.
func mixed(name, text, theirText string) workload {
	const rows = `SELECT o_orderkey AS id, if(o_custkey % 11 = 0, NULL, 1500000 // (1 + o_custkey % 5000) % 100000) AS skewed, o_totalprice AS price,
		if(o_custkey % 13 = 0, NULL, o_totalprice / 1000) AS ratio, o_orderdate + to_seconds(o_orderkey % 86400) AS moment,
		if(o_custkey % 17 = 0, NULL, o_comment) AS words, if(o_orderkey % 8 = 0, repeat(o_comment, 30), NULL) AS essay,
		concat('A', o_custkey, '-', o_orderkey % 9973) AS code, CAST(to_json({'note': o_comment, 'order': {'total': price, 'code': code}}) AS STRING) AS document,
		{'id': o_custkey, 'clerk': o_clerk, 'note': o_comment} AS customer, split(o_comment, ' ')[:4] AS tags, MAP {'high': o_custkey, 'low': o_orderkey % 10} AS counts FROM orders`
	const columns = "id BIGINT, skewed BIGINT, price DECIMAL(15,2), ratio DOUBLE, moment TIMESTAMP, words STRING, essay STRING, code STRING, document STRING, " +
		"customer STRUCT<id:BIGINT,clerk:STRING,note:STRING>, tags ARRAY<STRING>, counts MAP<STRING,BIGINT>"
	return workload{name, func(e *engines) (ours, theirs task, err error) {
		folder := filepath.Clean(e.data) + "-mixed"
		err = cmp.Or(
			once(folder, func(dir string) error {
				return execute(e.duck, fmt.Sprintf("COPY (%s) TO %s", rows, quote(dir+"/data.parquet")))
			}),
			execute(e.duck, "CREATE OR REPLACE VIEW mixed AS FROM read_parquet("+quote(folder+"/*.parquet")+")"),
			execute(e.ours, "CREATE EXTERNAL TABLE IF NOT EXISTS mixed ("+columns+") STORED AS PARQUET LOCATION "+quote(folder)))
		return query(e.ours, text), query(e.duck, cmp.Or(theirText, text)), err
	}}
}
