-- Spark. tests/sql/test_cases.py explains the comments.

== catalogs and databases
USE CATALOG c; USE d;
CREATE OR REPLACE TABLE t USING delta PARTITIONED BY (x) OPTIONS (a 'b') COMMENT 'c' AS SELECT x FROM e.s
-- c.d.t.x <- c.e.s.x

== insert by name
-- table t: a, b
INSERT INTO t BY NAME SELECT y AS b, x AS a FROM s
-- t.a <- s.x
-- t.b <- s.y

== insert a whole table, and replace where
-- table s: x
-- table t: a
-- table u: a, d
INSERT OVERWRITE t TABLE s;
INSERT INTO u REPLACE WHERE d > 1 SELECT x, 2 FROM s
-- t.a, u.a <- s.x
-- u <~ u.d
-- changes: u

== global and cached temporary views
CREATE GLOBAL TEMPORARY VIEW g AS SELECT x AS a FROM s;
CACHE LAZY TABLE c OPTIONS ('storageLevel' 'DISK_ONLY') SELECT a AS b FROM global_temp.g;
CACHE TABLE s; UNCACHE TABLE s; REFRESH TABLE s;
CREATE TABLE t AS SELECT b FROM c
-- t.b <- s.x

== a temporary view that replaces itself
CREATE TEMP VIEW v AS SELECT x, y FROM s;
CREATE OR REPLACE TEMP VIEW v AS SELECT y AS x FROM v;
CREATE TABLE t AS SELECT * FROM v
-- t.x <- s.y

== files
CREATE TEMPORARY VIEW f USING csv OPTIONS (path 's3://b/in', header 'true');
CREATE TABLE t AS SELECT f.x, p.y FROM f, parquet.`/data/p` p;
INSERT OVERWRITE DIRECTORY 's3://b/out' USING parquet OPTIONS (a 1) SELECT x FROM t
-- t.x <- s3://b/in.x
-- t.y <- /data/p.y
-- s3://b/out.x <- t.x

== a JDBC table
CREATE TEMPORARY VIEW j USING org.apache.spark.sql.jdbc OPTIONS (url 'jdbc:postgresql://u:p@db.invalid/shop', dbtable 'sales.o');
CREATE TABLE t AS SELECT x FROM j
-- t.x <- j.x
-- physical j: postgres://db.invalid shop.sales.o

== a struct that the query builds keeps its members apart
CREATE TABLE t AS WITH c AS (SELECT named_struct('a', x, 'b', y) AS p, collect_list(struct(z, w AS v)) AS l FROM s)
SELECT p.a, p['b'] AS b, p AS whole, e.v FROM c LATERAL VIEW explode(l) q AS e
-- t.a <- s.x
-- t.b <- s.y
-- t.whole <- s.x, s.y
-- t.v <- s.w

== a struct's star
-- table s: geo struct<lat:double,lon:double>, x
CREATE TABLE t AS SELECT geo.*, q.* FROM (SELECT geo, struct(x AS n) AS q FROM s)
-- t.lat, t.lon <- s.geo
-- t.n <- s.x

== lambdas
-- table s: list, x, factor
CREATE TABLE t AS SELECT transform(list, (x, i) -> x.price * factor + i) AS a, exists(list, x -> x > 0) AS b,
  aggregate(list, 0, (acc, x) -> acc + x) AS c FROM s
-- t.a <- s.list, s.factor
-- t.b, t.c <- s.list

== generators in the select list
CREATE TABLE t AS SELECT explode(m) AS (k, v), posexplode(l) FROM s
-- t.k, t.v <- s.m
-- t.pos, t.col <- s.l

== pivot with two aggregates
-- table s: k, q, x, y
CREATE TABLE t AS SELECT * FROM s PIVOT (SUM(x) AS total, MAX(y) AS top FOR q IN (1 AS a, 2 AS b))
-- t.k <- s.k
-- t.a_total, t.b_total <- s.x
-- t.a_top, t.b_top <- s.y
-- t.a_top <~ s.q

== unpivot of pairs
-- table s: k, a1, a2, b1, b2
CREATE TABLE t AS SELECT * FROM s UNPIVOT ((one, two) FOR label IN ((a1, a2) AS a, (b1, b2) AS b))
-- t.k <- s.k
-- t.one <- s.a1, s.b1
-- t.two <- s.a2, s.b2

== a lateral alias over an unknown schema is likely, not certain
CREATE TABLE t AS SELECT x + 1 AS a, a * 2 AS b, trim(y) AS y, y AS c FROM s
-- t.a, t.b <- s.x
-- t.y, t.c <- s.y
-- unresolved: ambiguous_column

== anti join, star except and time travel
-- table s: x, y
CREATE TABLE t AS SELECT * EXCEPT (y) FROM s VERSION AS OF 3 LEFT ANTI JOIN u ON u.k = s.x
-- t.x <- s.x
-- t <~ u.k

== merge star from an unknown source into a known table
-- table t: k, a
MERGE WITH SCHEMA EVOLUTION INTO t USING s ON t.k = s.k WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED BY SOURCE THEN DELETE
-- t.k <- s.k
-- t.a <- s.a

== clone, replace and identifier
-- table s: x
CREATE TABLE t SHALLOW CLONE s;
REPLACE TABLE u AS SELECT x FROM IDENTIFIER('s');
INSERT INTO IDENTIFIER('w') (a) SELECT x FROM s
-- t.x, u.x, w.a <- s.x

== copy into, and functions that read nothing
COPY INTO t FROM 's3://b/in' FILEFORMAT = CSV;
CREATE TABLE u AS SELECT id, col FROM range(10) r(id), LATERAL explode(array(1, 2))
-- reads: s3://b/in
-- writes: t, u

== a lateral subquery, and a member that is set
CREATE TABLE t AS SELECT z FROM s, LATERAL (SELECT s.x + u.y AS z FROM u);
UPDATE w SET geo.lat = n
-- t.z <- s.x, u.y
-- w.geo <- w.n
-- changes: w

== hints and pipes
CREATE TABLE t AS SELECT /*+ BROADCAST(s), REPARTITION(3) */ x FROM s;
CREATE TABLE u AS FROM s |> WHERE y > 0 |> SELECT x
-- t.x, u.x <- s.x

== a notebook's cells, a stream, and lateral views and pivots with less punctuation
-- table s: k, p, q, x, list
CREATE TABLE t AS SELECT e FROM STREAM s LATERAL VIEW explode(list) l e
-- COMMAND ----------
%sql
CREATE TABLE u AS SELECT k, one FROM s PIVOT (SUM(x) FOR p, q IN ((1, 2) AS one))
-- t.e <- s.list
-- u.k <- s.k
-- u.one <- s.x

== a struct that has the name of a joined table
CREATE TABLE t AS SELECT o.customer.id, db.customer.name FROM orders o JOIN customer ON TRUE
-- t.id <- orders.customer
-- t.name <- customer.name

== time windows
CREATE TABLE t AS SELECT window.start AS since, window.end AS till, SUM(x) AS x FROM s GROUP BY window(ts, '5 minutes');
CREATE TABLE u AS SELECT k, session_window.start AS since FROM s GROUP BY k, session_window(ts, '1 hour');
CREATE TABLE v AS SELECT w.window.start AS since FROM (SELECT window(ts, '1 day') FROM s) w
-- t.since, t.till, u.since, v.since <- s.ts
-- t.x <- s.x
-- u.k <- s.k

== a name beside inline() is in doubt
CREATE TABLE t AS SELECT id, e.sku FROM s LATERAL VIEW inline(items) e
-- t.id <- s.id
-- t.sku <- s.items
-- unresolved: ambiguous_column
