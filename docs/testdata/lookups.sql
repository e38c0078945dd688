CREATE TABLE products AS SELECT 1 AS id, 'anvil' AS name;
CREATE TABLE orders AS SELECT 7 AS id, 1 AS product_id;
CREATE TABLE sales AS SELECT 1 AS id, TIMESTAMP '2024-03-01 10:00:00' AS sold;
