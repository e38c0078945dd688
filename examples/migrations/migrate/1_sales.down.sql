DROP VIEW daily;
DROP TABLE sales;
