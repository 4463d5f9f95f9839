ALTER TABLE dw.orders DROP COLUMN status;
ALTER TABLE marketing.audience ADD COLUMNS (opted_in BOOLEAN);
