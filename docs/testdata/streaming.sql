CREATE TABLE products AS SELECT 1 AS id, 'anvil' AS name;
CREATE TABLE totals (name STRING, total DECIMAL(20,2)) PARTITIONED BY (hour STRING);
CREATE TABLE t (ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '5' MINUTE) TBLPROPERTIES ('streaming-source.enable' = 'true');
