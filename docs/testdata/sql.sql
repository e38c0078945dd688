CREATE TABLE t (id INT, price DECIMAL(10,2), region STRING) PARTITIONED BY (day DATE);
INSERT INTO t VALUES (1, 10, 'west', '2023-12-31'), (2, 20, 'west', '2024-01-01');
CREATE TABLE moved AS SELECT 2 AS id;
CREATE TABLE changes (id INT, price DECIMAL(10,2), day DATE, deleted BOOLEAN);
INSERT INTO changes VALUES (2, 25, '2024-01-01', false), (3, 30, '2024-01-02', false);
CREATE TABLE cheap (id INT, price DECIMAL(10,2));
CREATE TABLE counts (region STRING, n BIGINT);
