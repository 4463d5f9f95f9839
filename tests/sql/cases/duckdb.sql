-- DuckDB. tests/sql/test_cases.py explains the comments.

== files
CREATE TABLE t AS SELECT a.x, b.y FROM 'in/a.parquet' a POSITIONAL JOIN read_csv('s3://b/b', header = true) b;
COPY t TO 'out.csv' (HEADER); COPY u FROM 'u.csv'
-- t.x <- in/a.parquet.x
-- t.y <- s3://b/b.y
-- out.csv.x <- t.x
-- out.csv.y <- t.y
-- reads: u.csv
-- writes: u

== from first, by name, and the columns expression
-- table s: k, m1, m2
-- table u: m2, m1
CREATE TABLE t AS FROM s;
INSERT OR REPLACE INTO u BY NAME SELECT max(COLUMNS('m\d')) FROM s GROUP BY ALL
-- t.k <- s.k
-- t.m1, u.m1 <- s.m1
-- t.m2, u.m2 <- s.m2

== a USING column keeps its place
-- table a: x, k
-- table b: k, y
-- table t: c1, c2, c3
INSERT INTO t SELECT * FROM a JOIN b USING (k)
-- t.c1 <- a.x
-- t.c2 <- a.k
-- t.c3 <- b.y

== pivot and unpivot as statements
-- table s: k, q, x, y
CREATE TABLE t AS PIVOT s ON q IN ('a', 'b') USING sum(x) GROUP BY k;
CREATE TABLE u AS UNPIVOT s ON x, y INTO NAME n VALUE v
-- t.k, u.k <- s.k
-- t.a, t.b <- s.x
-- u.q <- s.q
-- u.v <- s.x, s.y

== structs, lists and chained calls
-- table s: x, y, list, geo STRUCT(lat DOUBLE, lon DOUBLE), e
CREATE TABLE t AS SELECT p.a, [e * y FOR e IN list] AS l, x.upper() AS u, s.geo.lat, unnest(list) AS item, list_transform(list, lambda e: e + 1) AS m
FROM (SELECT {'a': x, 'b': y} AS p, * FROM s) s
-- t.a, t.u <- s.x
-- t.l <- s.list, s.y
-- t.lat <- s.geo
-- t.item, t.m <- s.list

== an alias before its expression, and unnest in FROM
CREATE TABLE t AS SELECT a: s.x + 1, u.e FROM s, unnest(s.list) AS u (e)
-- t.a <- s.x
-- t.e <- s.list

== a call chained to an expression
CREATE TABLE t AS SELECT (x + s.y).abs().round(z) AS a FROM s
-- t.a <- s.x, s.y, s.z
