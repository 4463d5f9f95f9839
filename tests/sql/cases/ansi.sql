-- Generic SQL. tests/sql/test_cases.py explains the comments.

== insert by list, in another order than the table's
-- table t: a, b
INSERT INTO t (b, a) SELECT x, y + z FROM s
-- t.b <- s.x
-- t.a <- s.y, s.z

== insert into a table of unknown schema assumes the query's names
INSERT INTO t SELECT x, y AS b, z + 1 FROM s
-- t.x <- s.x
-- t.b <- s.y
-- t <~ s.z
-- unresolved: unknown_schema

== a star of unknown schema has no positions
-- table t: a, b, c, d
INSERT INTO t SELECT x, u.*, y FROM (SELECT x, y FROM s) s, u
-- t.a <- s.x
-- t.d <- s.y
-- reads: u
-- unresolved: unknown_schema

== a column that either unknown table may have
CREATE TABLE t AS SELECT x, a.y FROM a JOIN b ON a.k = b.k
-- t.y <- a.y
-- t <~ a.k, b.k
-- unresolved: ambiguous_column

== a qualified use elsewhere tells whose column it is
CREATE TABLE t AS SELECT x FROM a JOIN b ON a.k = b.x
-- t.x <- b.x
-- reads: a

== the one unknown table has what the known ones lack
-- table a: k, y
CREATE TABLE t AS SELECT x, y FROM a JOIN b USING (k)
-- t.x <- b.x
-- t.y <- a.y

== a column that the schema lacks is not invented
-- table s: x
CREATE TABLE t AS SELECT x, y FROM s
-- t.x <- s.x
-- unresolved: unknown_column

== a qualified column that the schema lacks is kept and reported
-- table s: x
CREATE TABLE t AS SELECT s.y FROM s
-- t.y <- s.y
-- unresolved: unknown_column

== too many values for the table
-- table t: a, b
INSERT INTO t SELECT x, a, z FROM s
-- t.a <- s.a
-- unresolved: column_count

== a CTE shadows a table, but not in its own body
CREATE TABLE t AS WITH s AS (SELECT x AS y FROM s), u AS (SELECT y AS z FROM s) SELECT z FROM u
-- t.z <- s.x

== an inner CTE shadows an outer one only inside
CREATE TABLE t AS WITH c AS (SELECT x FROM a)
SELECT c.x, i.x AS y FROM c, (WITH c AS (SELECT x FROM b) SELECT x FROM c) i
-- t.x <- a.x
-- t.y <- b.x

== a qualified name is never a CTE
CREATE TABLE t AS WITH s AS (SELECT x FROM a) SELECT x FROM db.s
-- t.x <- db.s.x
-- reads: a

== WITH before INSERT, with a column list on the CTE
WITH c (p, q) AS (SELECT x, y FROM s) INSERT INTO t (a) SELECT q FROM c
-- t.a <- s.y
-- t <~ s.x

== a name is found through stars of unknown schema
CREATE TABLE t AS WITH c AS (SELECT * FROM s), d AS (SELECT c.*, 1 AS one FROM c) SELECT x, one FROM d
-- t.x <- s.x

== union pairs by position and takes the first names
CREATE TABLE t AS SELECT x, y FROM a UNION SELECT q, p FROM b UNION ALL (SELECT 1, z FROM c ORDER BY w LIMIT 1)
-- t.x <- a.x, b.q
-- t.y <- a.y, b.p, c.z
-- t <~ c.w, a.x, b.p

== the right side of EXCEPT only filters
CREATE TABLE t AS SELECT x FROM a EXCEPT SELECT y FROM b
-- t.x <- a.x
-- t <~ b.y

== intersect
CREATE TABLE t AS SELECT x FROM a INTERSECT SELECT y FROM b
-- t.x <- a.x, b.y

== a union of unknown stars assumes that the names agree
CREATE TABLE t AS SELECT x FROM (SELECT * FROM a UNION ALL SELECT * FROM b) u
-- t.x <- a.x, b.x
-- unresolved: unknown_schema

== conditions and window keys are indirect
CREATE TABLE t AS SELECT CASE WHEN c > 0 THEN x ELSE y END AS v, CASE k WHEN 1 THEN z END AS u,
  SUM(x) FILTER (WHERE f) OVER w AS total, RANK() OVER (w ORDER BY o) AS place
FROM s WINDOW w AS (PARTITION BY p)
-- t.v <- s.x, s.y
-- t.u <- s.z
-- t.total <- s.x
-- t.v <~ s.c
-- t.u <~ s.k
-- t.total <~ s.f, s.p
-- t.place <~ s.p, s.o

== subqueries in every clause
CREATE TABLE t AS SELECT (SELECT MAX(v) FROM a WHERE a.k = s.k) AS top FROM s
JOIN j ON j.k IN (SELECT k FROM b) WHERE EXISTS (SELECT * FROM c WHERE c.k = s.k)
GROUP BY s.k HAVING COUNT(*) > ALL (SELECT n FROM d) ORDER BY (SELECT o FROM e)
-- t.top <- a.v
-- t.top <~ a.k, s.k
-- t <~ b.k, c.k, d.n, e.o, j.k

== ordinals and aliases as keys
-- table s: x, y, z
CREATE TABLE t AS SELECT x + 1 AS a, y AS b, MAX(z) AS x FROM s GROUP BY 1, ROLLUP (b) ORDER BY x
-- t.a <- s.x
-- t.b <- s.y
-- t.x <- s.z
-- t <~ s.x, s.y, s.z

== natural join, and a right join's USING column
-- table a: k, x
-- table b: y, k
-- table c: k, z
-- table t: c1, c2, c3, c4
INSERT INTO t SELECT * FROM a NATURAL JOIN b RIGHT JOIN c USING (k)
-- t.c1 <- c.k
-- t.c2 <- a.x
-- t.c3 <- b.y
-- t.c4 <- c.z

== joins in parentheses
CREATE TABLE t AS SELECT a.x, b.y, c.z, d.w FROM ((a JOIN b ON a.k = b.k) LEFT JOIN ((SELECT z FROM e) c CROSS JOIN (d)) ON TRUE)
-- t.x <- a.x
-- t.y <- b.y
-- t.z <- e.z
-- t.w <- d.w

== one table twice, and two of one name
CREATE TABLE t AS SELECT l.x, r.x AS y, p.s.v, q.s.v AS w FROM a l, a r, p.s, q.s
-- t.x, t.y <- a.x
-- t.v <- p.s.v
-- t.w <- q.s.v

== a derived table's column list, and VALUES
CREATE TABLE t AS SELECT q, n FROM (SELECT x, y FROM s) AS d (p, q), (VALUES (1), ((SELECT z FROM u))) v (n)
-- t.q <- s.y
-- t.n <- u.z

== DDL teaches later statements
CREATE TABLE t (a INT NOT NULL, key VARCHAR(10), b INT, PRIMARY KEY (a), CONSTRAINT c CHECK (a > 0));
ALTER TABLE t DROP COLUMN b;
ALTER TABLE t ADD COLUMN c INT, ADD d DECIMAL(9, 2);
ALTER TABLE t RENAME COLUMN a TO id;
CREATE TABLE u LIKE t;
INSERT INTO u SELECT w, x, y, z FROM s
-- u.id <- s.w
-- u.key <- s.x
-- u.c <- s.y
-- u.d <- s.z
-- reads: t
-- writes: t

== a view is a table of its own, with its listed names
CREATE OR REPLACE VIEW v (a, b) AS (SELECT x, y FROM s) WITH CHECK OPTION;
CREATE TABLE t AS SELECT * FROM v WITH NO DATA
-- v.a <- s.x
-- v.b <- s.y
-- t.a <- v.a
-- t.b <- v.b

== create without AS
CREATE TABLE IF NOT EXISTS t (SELECT x FROM s);
CREATE TABLE u SELECT y FROM s
-- t.x <- s.x
-- u.y <- s.y

== a temporary table that nothing reads is shown
CREATE TEMPORARY TABLE t AS SELECT x FROM s
-- t.x <- s.x

== a temporary table shadows a table until it is dropped
CREATE TEMPORARY TABLE s (a INT, b INT);
INSERT INTO s SELECT x, y FROM u;
UPDATE s SET b = (SELECT z FROM w);
CREATE TABLE t AS SELECT b FROM s;
DROP TABLE s;
CREATE TABLE v AS SELECT b FROM s
-- t.b <- u.y, w.z
-- v.b <- s.b

== truncating a temporary table ends what it held
CREATE TEMP TABLE m AS SELECT x FROM a;
INSERT INTO t (c) SELECT x FROM m;
TRUNCATE TABLE m;
INSERT INTO m SELECT y FROM b;
INSERT INTO u (c) SELECT x FROM m
-- t.c <- a.x
-- u.c <- b.y

== build, swap by renaming, drop
CREATE TABLE fresh AS SELECT x FROM s;
ALTER TABLE t RENAME TO old;
ALTER TABLE fresh RENAME TO t;
DROP TABLE IF EXISTS old CASCADE
-- t.x <- s.x

== rename
-- table a: x
ALTER TABLE a RENAME TO b
-- b.x <- a.x

== merge
-- table t: k, a, b
MERGE INTO t USING (SELECT k, x, y FROM s) n ON t.k = n.k
WHEN MATCHED AND n.y < 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET t.a = t.a + n.x
WHEN NOT MATCHED THEN INSERT VALUES (k, 0, y)
-- t.a <- t.a, s.x
-- t.k <- s.k
-- t.b <- s.y
-- t <~ s.k, s.y, t.k
-- changes: t

== update and delete with subqueries
UPDATE t SET a = (SELECT MAX(x) FROM s WHERE s.k = t.k), b = 1 WHERE c > 0;
DELETE FROM u WHERE k IN (SELECT k FROM w)
-- t.a <- s.x
-- t <~ t.c
-- u <~ w.k, u.k
-- changes: t, u

== a table that is also named as a source is an input
DELETE FROM t WHERE k NOT IN (SELECT MIN(k) FROM t)
-- t <~ t.k
-- writes: t

== values need no schema
INSERT INTO t VALUES (1, 'a'), (2, DEFAULT);
TRUNCATE u
-- writes: t, u

== statements with no lineage
BEGIN; SET x = 1; GRANT SELECT ON a TO b; CREATE INDEX i ON a (x); ANALYZE a; SHOW TABLES; COMMENT ON TABLE a IS 'x';
EXPLAIN INSERT INTO a SELECT * FROM b; CREATE SCHEMA s; DROP FUNCTION f; SELECT 1; COMMIT

== a query reads
SELECT * FROM a, b.c WHERE x = ? AND y = :name AND z = %s AND w = %(w)s
-- reads: a, b.c
-- unresolved: unknown_schema, ambiguous_column

== other engines' syntax is tried
INSERT OVERWRITE TABLE `t` PARTITION (d = '1') SELECT e FROM s LATERAL VIEW explode(x) v AS e;
SELECT TOP 5 y INTO u FROM s;
CREATE TABLE w AS SELECT z::int AS z FROM "s" QUALIFY ROW_NUMBER() OVER (ORDER BY z) = 1
-- t.e <- s.x
-- u.y <- s.y
-- w.z <- s.z
-- unresolved: unknown_schema

== templates
INSERT INTO {{ params.db }}.t_${day} (a) SELECT x FROM s WHERE d = '{{ ds }}' AND n > {{ n }} {# note #}
-- ${params.db}.t_${day}.a <- s.x

== semicolons in strings and comments
CREATE TABLE t AS SELECT x || ';' AS x /* ; DROP TABLE s; */ FROM s -- ; it's
-- t.x <- s.x

== a procedure call is opaque
CALL etl.refresh(1)
-- unresolved: opaque

== keywords as functions' arguments
CREATE TABLE t AS SELECT EXTRACT(YEAR FROM d) AS a, TRIM(BOTH 'x' FROM n) AS b, DATEDIFF(day, p, q) AS c,
  DATEDIFF(day, r) AS d, CURRENT_DATE AS e, d + INTERVAL '1' DAY AS f, SUBSTRING(n FROM i FOR 2) AS g FROM s
-- t.a, t.f <- s.d
-- t.b <- s.n
-- t.c <- s.p, s.q
-- t.d <- s.day, s.r
-- t.g <- s.n, s.i

== forgotten semicolons
DROP TABLE IF EXISTS t
CREATE TABLE t (a INT)
INSERT INTO t SELECT x FROM s
UPDATE u SET b = (SELECT y FROM s)
TRUNCATE TABLE v
SELECT z FROM w
-- t.a <- s.x
-- u.b <- s.y
-- reads: w
-- writes: v

== values have no names to assume
INSERT INTO t VALUES (1, (SELECT MAX(x) FROM s))
-- t <~ s.x
-- writes: t
-- unresolved: unknown_schema

== a collation is no column
CREATE TABLE t AS SELECT x COLLATE pg_catalog.default AS x FROM s
-- t.x <- s.x
