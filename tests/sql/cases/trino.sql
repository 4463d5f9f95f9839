-- Trino. tests/sql/test_cases.py explains the comments.

== use, and table properties
USE hive.web;
CREATE TABLE t (a) COMMENT 'x' WITH (format = 'ORC', partitioned_by = ARRAY['a']) AS SELECT x FROM ods.s WITH DATA
-- hive.web.t.a <- hive.ods.s.x

== unnest pairs arrays with names
CREATE TABLE t AS SELECT a, b, n, k, v FROM s CROSS JOIN UNNEST(x, y) WITH ORDINALITY AS u (a, b, n) CROSS JOIN UNNEST(m) AS w (k, v)
-- t.a <- s.x
-- t.b <- s.y
-- t.n <- s.x, s.y
-- t.k, t.v <- s.m

== a view's security, and like
CREATE OR REPLACE VIEW v SECURITY INVOKER AS SELECT x, y FROM s FOR TIMESTAMP AS OF TIMESTAMP '2020-01-01';
CREATE TABLE t (first INT, LIKE v INCLUDING PROPERTIES);
REFRESH MATERIALIZED VIEW m; SET SESSION a.b = 'c'; ALTER TABLE t EXECUTE optimize
-- v.x <- s.x
-- v.y <- s.y
-- reads: v
-- writes: t

== ordered aggregates
CREATE TABLE t AS SELECT array_agg(x ORDER BY o) AS a, listagg(y, ',') WITHIN GROUP (ORDER BY o) AS b, max_by(z, o) AS c, count(*) FROM s
-- t.a <- s.x
-- t.b <- s.y
-- t.c <- s.z
-- t.a, t.b, t.c <~ s.o

== a table function that takes a table
-- table s: x, y
CREATE TABLE t AS SELECT * FROM TABLE(exclude_columns(input => TABLE(s), columns => DESCRIPTOR(y)))
-- t.x <- s.x

== a prepared statement
PREPARE p FROM INSERT INTO t (a) SELECT x FROM s WHERE y = ?;
EXECUTE p USING 1; DEALLOCATE PREPARE p
-- t.a <- s.x

== a cast names a row's members
CREATE TABLE t AS SELECT r.x, r.y FROM (SELECT CAST(ROW(a, b) AS ROW(x int, y int)) AS r FROM s)
-- t.x <- s.a
-- t.y <- s.b
