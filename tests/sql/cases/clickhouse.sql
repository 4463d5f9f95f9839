-- ClickHouse. tests/sql/test_cases.py explains the comments.

== Kafka engine, through a materialized view, by name
CREATE TABLE q ON CLUSTER c (x UInt64, y String) ENGINE = Kafka SETTINGS kafka_broker_list = 'k.invalid:9092', kafka_topic_list = 'clicks';
CREATE TABLE t (b String CODEC(ZSTD), a UInt64, INDEX i a TYPE minmax GRANULARITY 1) ENGINE = MergeTree ORDER BY a TTL d + INTERVAL 1 DAY TO DISK 'x';
CREATE MATERIALIZED VIEW mv ON CLUSTER c TO t AS SELECT x AS a, y AS b FROM q
-- t.a <- q.x
-- t.b <- q.y
-- physical q: kafka://k.invalid:9092 clicks

== a view with storage of its own
CREATE MATERIALIZED VIEW mv ENGINE = AggregatingMergeTree() ORDER BY k POPULATE AS
SELECT k, uniqState(u) AS users, sumIf(x, ok) AS total, quantile(0.9)(y) AS slow FROM s FINAL PREWHERE p GROUP BY k
-- mv.k <- s.k
-- mv.users <- s.u
-- mv.total <- s.x
-- mv.slow <- s.y
-- mv.total <~ s.ok
-- mv <~ s.p

== an alias comes before a column, anywhere in its query
-- table s: x, y, z
CREATE TABLE t ENGINE = Log AS WITH z * 2 AS twice, (SELECT max(m) FROM u) AS top
SELECT y + 1 AS a, x + 1 AS y, (twice + top AS b) AS c, b AS d FROM s
-- t.a, t.y <- s.x
-- t.c, t.d <- s.z, u.m

== an alias of a column's own name
CREATE TABLE t ENGINE = Log AS SELECT sum(x) AS x, toDate(ts) AS day FROM s GROUP BY day, toHour(h) AS hour
-- t.x <- s.x
-- t.day <- s.ts
-- t <~ s.h

== array join without an alias, and nested columns
-- table s: tags, nest.a, nest.b
CREATE TABLE t ENGINE = Log AS SELECT tags, nest.a AS a, e.b AS b FROM s ARRAY JOIN tags, nest AS e
-- t.tags <- s.tags
-- t.a <- s.nest.a
-- t.b <- s.nest.b

== star modifiers
-- table s: k, m1, m2, m3
-- table t: a, b
-- table u: a, b, c
INSERT INTO t SELECT COLUMNS('^m') EXCEPT (m2) APPLY (sum) APPLY x -> round(x, 2) FROM s;
INSERT INTO u SELECT * EXCEPT m3 REPLACE (m2 + 1 AS m1) FROM s
-- t.a <- s.m1
-- t.b <- s.m3
-- u.a <- s.k
-- u.b, u.c <- s.m2

== computed columns are skipped by INSERT and by a star
CREATE TABLE t (a UInt8, twice UInt8 MATERIALIZED a * 2, b UInt8 DEFAULT 0) ENGINE = Log;
INSERT INTO t SELECT x, y FROM s SETTINGS max_threads = 1;
CREATE TABLE u ENGINE = Log AS SELECT * FROM t
-- t.a <- s.x
-- t.b <- s.y
-- t.twice, u.a <- t.a
-- u.b <- t.b

== table functions
INSERT INTO FUNCTION s3('https://b.s3.eu-west-1.amazonaws.com/out', 'key', 'secret', 'CSV') SELECT x FROM remote('h', db.s);
INSERT INTO t (a) SELECT y FROM mysql('db.invalid:3306', 'shop', 'o', 'user', 'secret');
INSERT INTO t (a) SELECT z FROM cluster('c', 'db', 'u') WHERE z IN db.allowed;
INSERT INTO t (a) SELECT number FROM numbers(3)
-- https://b.s3.eu-west-1.amazonaws.com/out.x <- db.s.x
-- t.a <- shop.o.y, db.u.z
-- reads: db.allowed
-- physical shop.o: mysql://db.invalid:3306 shop.o
-- unresolved: unknown_schema

== a distributed table and a dictionary
-- table db.s: x
CREATE TABLE d AS db.s ENGINE = Distributed(c, db, s, rand());
CREATE DICTIONARY names (x UInt64) PRIMARY KEY x SOURCE(CLICKHOUSE(DB 'db' TABLE 's')) LAYOUT(FLAT()) LIFETIME(60)
-- d.x, names.x <- db.s.x

== exchange, rename and partitions
-- table a: x
-- table b: x
-- table c: x
EXCHANGE TABLES a AND b;
RENAME TABLE c TO d;
ALTER TABLE e REPLACE PARTITION 1 FROM d;
ALTER TABLE e MOVE PARTITION 1 TO TABLE f;
-- a.x <- b.x
-- b.x <- a.x
-- d.x <- c.x
-- e.x <- d.x
-- reads: e
-- writes: f
-- unresolved: unknown_schema

== mutations
ALTER TABLE t ON CLUSTER c UPDATE a = b + 1 WHERE k IN (SELECT k FROM s);
ALTER TABLE u DELETE WHERE x = 1
-- t.a <- t.b
-- t <~ s.k
-- changes: t, u

== data in the statement or a file
INSERT INTO t FORMAT JSONEachRow {"a": 1};
INSERT INTO u FROM INFILE 'in.csv' FORMAT CSV;
SELECT x FROM s LIMIT 1 BY k INTO OUTFILE 'out.csv' FORMAT CSV; OPTIMIZE TABLE t FINAL
-- out.csv.x <- s.x
-- reads: in.csv
-- writes: t, u

== joins, tuples and functions of its own
CREATE FUNCTION twice AS (x) -> x * 2;
CREATE TABLE t ENGINE = Log AS SELECT twice(s.x) AS a, s.p.1 AS b, multiIf(s.c, u.y, 0) AS c, joinGet('db.j', 'v', s.k) AS d
FROM s ASOF LEFT JOIN u ON s.k = u.k AND s.ts >= u.ts
-- t.a <- s.x
-- t.b <- s.p
-- t.c <- u.y
-- t.d <- db.j.v

== a column list with a star, join words in any order, and types of its own
-- table t: a, b, c
INSERT INTO t (* EXCEPT (b)) SELECT s.x::Time64(3), u.y FROM s GLOBAL LEFT ANY OUTER JOIN u USING k ORDER BY s.x WITH FILL STEP 1
-- t.a <- s.x
-- t.c <- u.y

== a view's query is changed
ALTER TABLE mv MODIFY QUERY SELECT x FROM s
-- mv.x <- s.x
