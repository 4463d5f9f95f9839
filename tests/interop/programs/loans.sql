CREATE TABLE members (id INT, email STRING) USING parquet;
CREATE TABLE loans (member_id INT, days INT, returned BOOLEAN) USING parquet;
INSERT INTO members VALUES (1, 'a@example.com');
INSERT INTO loans VALUES (1, 12, true), (1, 3, false);
CREATE TEMPORARY VIEW closed AS SELECT * FROM loans WHERE returned;
CREATE TABLE totals USING parquet AS
SELECT md5(m.email) AS member, sum(c.days) AS days
FROM members m JOIN closed c ON c.member_id = m.id
GROUP BY 1;
CREATE TABLE report USING parquet AS SELECT *, days / 7 AS weeks FROM totals;
