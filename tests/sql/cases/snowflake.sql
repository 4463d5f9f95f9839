-- Snowflake. tests/sql/test_cases.py explains the comments.

== use
USE ROLE r; USE WAREHOUSE w; USE DATABASE d; USE SCHEMA p;
CREATE OR REPLACE TRANSIENT TABLE t CLUSTER BY (x) COPY GRANTS AS SELECT x FROM q.s SAMPLE (10)
-- d.p.t.x <- d.q.s.x

== flatten and variant paths
CREATE TABLE t AS SELECT f.value:id::int AS a, g.key AS b, v:geo.lat AS c, h.index AS d
FROM s, LATERAL FLATTEN(input => s.v:items, outer => TRUE) f, TABLE(FLATTEN(s.m)) g, LATERAL SPLIT_TO_TABLE(s.csv, ',') h
-- t.a, t.c <- s.v
-- t.b <- s.m
-- t.d <- s.csv

== insert first
-- table s: x, y
-- table u: a, b
INSERT FIRST WHEN x > 0 THEN INTO t (a) VALUES (y) ELSE INTO u SELECT * FROM s
-- t.a, u.b <- s.y
-- u.a <- s.x
-- t, u <~ s.x

== insert overwrite
INSERT OVERWRITE INTO t (a) SELECT x FROM s AT (OFFSET => -60);
INSERT OVERWRITE ALL INTO u (a) INTO v (a) SELECT y FROM s
-- t.a <- s.x
-- u.a, v.a <- s.y

== star forms
-- table s: k, x, y, z
CREATE TABLE t AS SELECT * EXCLUDE k REPLACE (x + z AS y) RENAME z AS w FROM s;
CREATE TABLE u AS SELECT * ILIKE '%k%' FROM s
-- t.x <- s.x
-- t.y <- s.x, s.z
-- t.w <- s.z
-- u.k <- s.k

== what a star excludes cannot be its table's
CREATE TABLE t AS SELECT x FROM (SELECT a.* EXCLUDE x, b.* FROM a, b)
-- t.x <- b.x
-- reads: a

== stages
CREATE STAGE db.st URL = 's3://b/in' CREDENTIALS = (AWS_KEY_ID = 'a');
COPY INTO t (a, b) FROM (SELECT $1, f.$2:x FROM @db.st/day/ (FILE_FORMAT => ff) f) ON_ERROR = CONTINUE;
COPY INTO u FROM @%u FILE_FORMAT = (TYPE = CSV);
COPY INTO 's3://b/out' FROM (SELECT x FROM s) HEADER = TRUE
-- t.a <- @db.st/day/.$1
-- t.b <- @db.st/day/.$2
-- s3://b/out.x <- s.x
-- reads: @%u
-- writes: u

== swap and clone
-- table a: x
-- table b: x
ALTER TABLE IF EXISTS a SWAP WITH b;
CREATE TABLE c CLONE a AT (OFFSET => -1)
-- a.x <- b.x
-- b.x, c.x <- a.x

== streams, tasks and dynamic tables
-- table s: x
CREATE STREAM st ON TABLE s;
CREATE TASK k WAREHOUSE = w SCHEDULE = '5 minute' WHEN SYSTEM$STREAM_HAS_DATA('st') AS INSERT INTO t (a) SELECT x FROM st WHERE METADATA$ACTION = 'INSERT';
CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' WAREHOUSE = w AS SELECT x FROM s
-- st.x, d.x <- s.x
-- t.a <- st.x

== a script in a procedure
CREATE PROCEDURE p(n INT) RETURNS VARCHAR LANGUAGE SQL EXECUTE AS CALLER AS $$
DECLARE
  top INT;
BEGIN
  SELECT MAX(x) INTO :top FROM s;
  LET other INT := (SELECT MIN(y) FROM s);
  INSERT INTO t (a, b) SELECT :top, :other;
  RETURN 'ok';
END;
$$;
CREATE PROCEDURE js() RETURNS FLOAT LANGUAGE JAVASCRIPT AS $$ return 1; $$
-- t.a <- s.x
-- t.b <- s.y
-- unresolved: opaque

== names in strings and variables
SET source = 'db.p.s';
CREATE TABLE IDENTIFIER('t') AS SELECT a.x, b.y FROM IDENTIFIER($source) a, TABLE('u') b
-- t.x <- db.p.s.x
-- t.y <- u.y

== recursion without the keyword, and connect by
CREATE TABLE t AS WITH c (a, b) AS (SELECT x, y FROM s UNION ALL SELECT b, a FROM c) SELECT a FROM c;
CREATE TABLE u AS SELECT x, LEVEL AS depth FROM s START WITH p IS NULL CONNECT BY p = PRIOR k
-- t.a <- s.x, s.y
-- u.x <- s.x
-- u <~ s.p, s.k

== pivot's own names, and a dynamic pivot
-- table s: k, q, x
CREATE TABLE t AS SELECT k, "'a'" AS a FROM s PIVOT (SUM(x) FOR q IN ('a', 'b'));
CREATE TABLE u AS SELECT * FROM s PIVOT (SUM(x) FOR q IN (ANY ORDER BY q))
-- t.k, u.k <- s.k
-- t.a <- s.x
-- u <~ s.x
-- unresolved: unknown_schema

== unpivot, qualify and conditions
CREATE TABLE t AS SELECT k, v, IFF(c, x, NULL) AS a, DECODE(d, 1, y, z) AS b, DATE_TRUNC(month, ts) AS m
FROM s UNPIVOT (v FOR n IN (jan, feb)) QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY o) = 1
-- t.k <- s.k
-- t.v <- s.jan, s.feb
-- t.a <- s.x
-- t.b <- s.y, s.z
-- t.m <- s.ts
-- t <~ s.o

== positions, and generated rows
-- table s: x, y
CREATE TABLE t AS SELECT $2 AS a, SEQ4() AS n FROM s, TABLE(GENERATOR(ROWCOUNT => 3))
-- t.a <- s.y

== a session's variable does not hide a column
SET x = 'a';
CREATE TABLE t AS SELECT x, _timestamp FROM s WHERE y = $x
-- t.x <- s.x
-- t._timestamp <- s._timestamp
