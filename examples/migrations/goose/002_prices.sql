-- +goose Up
ALTER TABLE products ADD COLUMNS (price DECIMAL(10,2));
UPDATE products SET price = 0;

-- +goose Down
ALTER TABLE products DROP COLUMN price;
