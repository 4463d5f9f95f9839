-- Redshift. tests/sql/test_cases.py explains the comments.

== copy and unload
COPY t FROM 's3://b/in' IAM_ROLE 'arn:aws:iam::1:role/r' FORMAT AS PARQUET;
UNLOAD ('SELECT x FROM s WHERE y = ''a''') TO 's3://b/out' IAM_ROLE default
-- s3://b/out.x <- s.x
-- reads: s3://b/in
-- writes: t

== temporary tables, keys and late binding
CREATE TABLE #m DISTKEY (x) SORTKEY (x) AS SELECT x, dateadd(day, 1, d) AS d FROM s;
CREATE VIEW v AS SELECT x, d FROM #m WITH NO SCHEMA BINDING
-- v.x <- s.x
-- v.d <- s.d

== an array in FROM
CREATE TABLE t AS SELECT o.price FROM s c, c.orders o
-- t.price <- s.orders

== append
-- table s: x
ALTER TABLE t APPEND FROM s
-- t.x <- s.x

== an approximate count
CREATE TABLE t AS SELECT APPROXIMATE COUNT(DISTINCT a) AS n FROM s
-- t.n <- s.a
