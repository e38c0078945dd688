CREATE TABLE sales (product INT, amount DECIMAL(10,2)) PARTITIONED BY (day DATE);
CREATE VIEW daily AS SELECT day, sum(amount) AS total FROM sales GROUP BY day;
