-- PostgreSQL. tests/sql/test_cases.py explains the comments.

== the search path finds the schema that has the table
-- table b.s: x
SET search_path TO a, b;
CREATE UNLOGGED TABLE t AS TABLE s
-- a.t.x <- b.s.x

== rows moved by a CTE
-- table s: x, y
-- table t: a, b
WITH moved AS (DELETE FROM ONLY s WHERE y < 0 RETURNING *) INSERT INTO t SELECT * FROM moved
-- t.a <- s.x
-- t.b <- s.y
-- writes: s

== on conflict
INSERT INTO t AS old (k, a) OVERRIDING SYSTEM VALUE SELECT k, x FROM s
ON CONFLICT (k) DO UPDATE SET b = excluded.a, n = old.n + 1 WHERE old.a <> excluded.a RETURNING k
-- t.k <- s.k
-- t.a, t.b <- s.x
-- t.n <- t.n
-- changes: t

== fewer values than columns
-- table t: a, b, c
INSERT INTO t SELECT x, y FROM s
-- t.a <- s.x
-- t.b <- s.y

== select into, and implied names
SELECT DISTINCT ON (k) x::text, lower(y), (geo).lat, j ->> 'a' AS a INTO TABLE t FROM s ORDER BY k, o DESC
-- t.x <- s.x
-- t.lower <- s.y
-- t.lat <- s.geo
-- t.a <- s.j
-- t <~ s.k, s.o

== functions in FROM
CREATE TABLE t AS SELECT e, p.key, r.a, n, u.v, g FROM s, jsonb_array_elements(s.j) e, LATERAL jsonb_each(e) p,
  json_to_record(s.doc) AS r(a int), unnest(s.list) WITH ORDINALITY u(v, n), generate_series(1, s.times) g
-- t.e, t.key <- s.j
-- t.a <- s.doc
-- t.n, t.v <- s.list
-- t.g <- s.times

== a whole row
-- table s: x, y
CREATE TABLE t AS SELECT to_jsonb(r) AS doc, count(r.*) AS n FROM s r
-- t.doc, t.n <- s.x, s.y

== a function of the user's may read anything
CREATE TABLE t AS SELECT a FROM reports.monthly(2020)
-- writes: t
-- unresolved: opaque

== update from a subquery, and delete using
UPDATE t SET (a, b) = (SELECT x, y FROM s WHERE s.k = t.k), list[1] = 0;
DELETE FROM u USING v, w WHERE u.k = v.k AND v.j = w.j
-- t.a <- s.x
-- t.b <- s.y
-- u <~ v.k, w.j
-- changes: t, u

== an update that joins its table to itself
UPDATE t SET a = p.b FROM t p WHERE p.k = t.parent
-- t.a <- t.b

== a procedure, with variables and a loop
CREATE OR REPLACE PROCEDURE etl.load(IN since date) LANGUAGE plpgsql AS $body$
DECLARE
  top numeric := 0;
  r record;
BEGIN
  SELECT max(x) INTO STRICT top FROM s WHERE d > since;
  IF top > (SELECT n FROM limits) THEN
    RAISE NOTICE 'big; %', top;
  ELSIF top IS NULL THEN RETURN;
  ELSE
    INSERT INTO t (a, b) VALUES (top, since);
  END IF;
  <<each>>
  FOR r IN SELECT y, z FROM u LOOP
    UPDATE t SET c = CASE WHEN r.y > 0 THEN r.z END;
  END LOOP each;
EXCEPTION WHEN others THEN
  PERFORM log_it();
END $body$;
CREATE TABLE v AS SELECT top FROM w
-- t.a <- s.x
-- t.c <- u.z
-- v.top <- w.top
-- reads: limits

== DO, dynamic SQL and functions in other languages
DO $$ BEGIN EXECUTE 'INSERT INTO t (a) SELECT x FROM s'; EXECUTE format('TRUNCATE %I', n); END $$;
CREATE FUNCTION f() RETURNS int AS $$ return 1 # select $$ LANGUAGE plpython3u;
CREATE FUNCTION g(n int) RETURNS TABLE (y int) LANGUAGE sql STABLE AS 'SELECT y FROM u LIMIT n';
CREATE TRIGGER tr AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()
-- t.a <- s.x
-- reads: u
-- unresolved: opaque

== copy, and a dump's inline rows
COPY t (a, b) FROM stdin;
1	it's; data
\.
COPY (SELECT x FROM s) TO '/out.csv' WITH (FORMAT csv);
\copy u FROM 'in.csv' CSV HEADER
-- /out.csv.x <- s.x
-- reads: in.csv
-- writes: t, u

== a rename stays in its schema, and a generated column
CREATE TABLE a.t (x int, twice int GENERATED ALWAYS AS (x * 2) STORED, id int GENERATED ALWAYS AS IDENTITY);
CREATE MATERIALIZED VIEW a.m AS SELECT y FROM s WITH NO DATA;
ALTER MATERIALIZED VIEW a.m RENAME TO n
-- a.t.twice <- a.t.x
-- a.n.y <- s.y
-- changes: a.t

== percentiles give their key
CREATE TABLE t AS SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY x) AS a, string_agg(y, ',' ORDER BY o) AS b, ARRAY(SELECT z FROM u) AS c FROM s
-- t.a <- s.x
-- t.b <- s.y
-- t.c <- u.z

== a temporary table that is dropped at commit
CREATE TEMP TABLE m ON COMMIT DROP AS SELECT x FROM s;
INSERT INTO t (a) SELECT x FROM pg_temp.m FOR UPDATE
-- t.a <- s.x

== a cursor's row, a client's variables and JSON clauses
UPDATE t SET a = json_serialize(b RETURNING text), c = :'value' WHERE CURRENT OF cursor_one
-- t.a <- t.b
-- changes: t

== a table's own name stands for its row
CREATE TABLE t AS SELECT to_jsonb(s) AS j, (s).a, user AS who FROM s
-- t.a <- s.a
-- unresolved: unknown_schema

== a recursive view
CREATE RECURSIVE VIEW app.v (n) AS SELECT id FROM s UNION ALL SELECT n + 1 FROM v
-- app.v.n <- s.id

== rows from an array
CREATE TABLE t AS SELECT x FROM s, ROWS FROM (unnest(s.a)) r (x)
-- t.x <- s.a

== a column that is set is the target's
UPDATE t SET a = a + s.b FROM s WHERE s.id = t.id
-- t.a <- t.a, s.b
-- changes: t

== a rule is not followed
CREATE RULE r AS ON INSERT TO s DO ALSO INSERT INTO t (x) VALUES (NEW.a)
-- unresolved: opaque
