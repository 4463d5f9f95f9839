-- BigQuery. tests/sql/test_cases.py explains the comments.

== names with dashes, in quotes or not
CREATE OR REPLACE TABLE `my-project.d.t` PARTITION BY DATE(ts) CLUSTER BY x OPTIONS (description = "a") AS
SELECT s.x, u.y FROM my-project-1.d.s, `my-project`.d.`u` u;
INSERT my-project-1.d.v (a) SELECT z FROM `p.d.events_*` WHERE _TABLE_SUFFIX > '1';
DROP TABLE my-project-1.d.old
-- my-project.d.t.x <- my-project-1.d.s.x
-- my-project.d.t.y <- my-project.d.u.y
-- my-project-1.d.v.a <- p.d.events_*.z

== unnest, written or implied
CREATE TABLE d.t AS SELECT i.sku, tag, n, (SELECT p.value.text FROM UNNEST(params) p WHERE p.key = 'a') AS v,
  ARRAY(SELECT AS STRUCT e.a FROM s.events e) AS l
FROM d.s s, s.items i LEFT JOIN UNNEST(s.tags) AS tag WITH OFFSET n
-- d.t.sku <- d.s.items
-- d.t.tag, d.t.n <- d.s.tags
-- d.t.v <- d.s.params
-- d.t.l <- d.s.events

== an unnested struct's members need no qualifier
-- table d.s: k, params ARRAY<STRUCT<key STRING, value INT64>>, other
CREATE TABLE d.t AS SELECT k, (SELECT value FROM UNNEST(params) WHERE key = 'a') AS v, (SELECT MAX(z) FROM UNNEST(other)) AS w FROM d.s
-- d.t.k <- d.s.k
-- d.t.v <- d.s.params
-- d.t.w <- d.s.other

== structs, and the latest row
-- table d.s: k, x, ts
CREATE TABLE d.t AS SELECT r.* EXCEPT (ts) FROM (SELECT ARRAY_AGG(s ORDER BY ts DESC LIMIT 1)[OFFSET(0)] AS r FROM d.s s GROUP BY k);
CREATE TABLE d.u AS SELECT p.a FROM (SELECT STRUCT(x AS a, k AS b) AS p FROM d.s)
-- d.t.k <- d.s.k
-- d.t.x, d.u.a <- d.s.x

== date parts come last
CREATE TABLE d.t AS SELECT DATE_TRUNC(day, MONTH) AS a, DATE_DIFF(x, y, WEEK(MONDAY)) AS b, SAFE.PARSE_DATE('%F', z) AS c, NET.HOST(u) AS d FROM d.s
-- d.t.a <- d.s.day
-- d.t.b <- d.s.x, d.s.y
-- d.t.c <- d.s.z
-- d.t.d <- d.s.u

== a script
DECLARE since DATE DEFAULT (SELECT MAX(day) FROM d.marks);
CREATE TEMP FUNCTION f(x INT64) AS (x + 1);
CREATE TEMP FUNCTION js(x INT64) RETURNS INT64 LANGUAGE js AS r"""return x;""";
BEGIN
  BEGIN TRANSACTION;
  CREATE TEMP TABLE m AS SELECT f(x) AS x FROM d.s WHERE day > since;
  IF EXISTS (SELECT 1 FROM m) THEN
    INSERT INTO d.t (a, b) SELECT x, since FROM _SESSION.m;
  END IF;
  COMMIT TRANSACTION;
EXCEPTION WHEN ERROR THEN
  ROLLBACK TRANSACTION;
END;
FOR r IN (SELECT y FROM d.u) DO INSERT d.v (a) VALUES (r.y); END FOR;
-- d.t.a <- d.s.x
-- d.t.b <- d.marks.day
-- d.v.a <- d.u.y

== merge a whole row, and delete without FROM
-- table d.s: x, y
-- table d.t: a, b
MERGE d.t USING d.s ON a = x WHEN NOT MATCHED THEN INSERT ROW;
DELETE d.u WHERE TRUE
-- d.t.a <- d.s.x
-- d.t.b <- d.s.y
-- writes: d.u

== export, load and copy
-- table d.s: x
EXPORT DATA OPTIONS (uri = 'gs://b/out/*', format = 'CSV') AS SELECT x FROM d.s;
LOAD DATA OVERWRITE d.t FROM FILES (format = 'CSV', uris = ['gs://b/1', 'gs://b/2']);
CREATE TABLE d.u COPY d.s; CREATE SNAPSHOT TABLE d.v CLONE d.s
-- gs://b/out/*.x, d.u.x, d.v.x <- d.s.x
-- reads: gs://b/1, gs://b/2
-- writes: d.t

== corresponding columns
CREATE TABLE d.t AS SELECT x, y FROM d.a INNER UNION ALL BY NAME SELECT z, w AS y FROM d.b
-- d.t.y <- d.a.y, d.b.w

== a function that takes a table
CREATE TABLE d.t AS SELECT label FROM ML.PREDICT(MODEL d.m, (SELECT x FROM d.s));
CREATE TABLE d.u AS SELECT 1 AS one FROM d.tvf(TABLE d.w, 3)
-- d.t.label <- d.s.x
-- reads: d.m, d.w
-- writes: d.u
-- unresolved: opaque

== pivot and unpivot
-- table d.s: k, q, x
CREATE TABLE d.t AS SELECT * FROM d.s PIVOT (SUM(x) AS total FOR q IN ('a', 'b'));
CREATE VIEW d.u (k OPTIONS (description = 'x'), v, n) AS SELECT * FROM d.t UNPIVOT (v FOR n IN (total_a, total_b))
-- d.t.k <- d.s.k
-- d.t.total_a, d.t.total_b <- d.s.x
-- d.u.k <- d.t.k
-- d.u.v <- d.t.total_a, d.t.total_b

== a query over an array uses a column of the row
-- table d.s: arr ARRAY<INT64>, rate
CREATE TABLE d.t AS SELECT (SELECT SUM(x * rate) FROM UNNEST(arr) x) r FROM d.s
-- d.t.r <- d.s.arr, d.s.rate

== with no schema, that may be a member of the element
CREATE TABLE d.t AS SELECT (SELECT SUM(x * rate) FROM UNNEST(arr) x) r FROM d.s
-- d.t.r <- d.s.arr
-- unresolved: ambiguous_column

== the members of an array that has no alias
CREATE TABLE d.t AS SELECT (SELECT value.text FROM UNNEST(params) WHERE key = 'page') page FROM d.s
-- d.t.page <- d.s.params

== a name beside an array that has no alias is in doubt
CREATE TABLE d.t AS SELECT id FROM d.s, UNNEST(items)
-- d.t.id <- d.s.id
-- unresolved: ambiguous_column
