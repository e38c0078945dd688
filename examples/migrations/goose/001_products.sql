-- +goose Up
CREATE TABLE products (id INT, name STRING);
INSERT INTO products VALUES (1, 'anvil'), (2, 'bolt');

-- +goose Down
DROP TABLE products;
