-- Hive. tests/sql/test_cases.py explains the comments.

== USE and variables
SET hivevar:db=dw;
set hive.exec.dynamic.partition.mode=nonstrict;
SET src=ods.${hivevar:db}_in;
USE ${db};
INSERT INTO TABLE t (a) SELECT x FROM ${hiveconf:src} WHERE d = '${day}' AND n = ${n}
-- dw.t.a <- ods.dw_in.x

== static and dynamic partitions
CREATE EXTERNAL TABLE IF NOT EXISTS t (a STRING COMMENT 'x', m MAP<STRING,ARRAY<INT>>)
PARTITIONED BY (d STRING, h INT) CLUSTERED BY (a) INTO 4 BUCKETS
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t' NULL DEFINED AS '' STORED AS ORC LOCATION 's3a://b/t'
TBLPROPERTIES ('k' = 'v');
INSERT OVERWRITE TABLE t PARTITION (d = '1', h) IF NOT EXISTS SELECT x, y, z FROM s DISTRIBUTE BY z SORT BY w
-- t.a <- s.x
-- t.m <- s.y
-- t.h <- s.z
-- t <~ s.w

== a dynamic partition is certain without a schema
INSERT INTO t PARTITION (d) SELECT x, substr(ts, 1, 10) FROM s
-- t.x <- s.x
-- t.d <- s.ts
-- unresolved: unknown_schema

== a column list and a partition
INSERT INTO t PARTITION (d) (a) SELECT x, y FROM s
-- t.a <- s.x
-- t.d <- s.y

== multi-insert from a join, with a directory and a lateral view of its own
FROM a JOIN b ON a.k = b.k
INSERT INTO t (c) SELECT a.x WHERE b.y > 0
INSERT INTO u (c) SELECT e LATERAL VIEW explode(b.list) l AS e
INSERT OVERWRITE DIRECTORY '/out' SELECT b.z
-- t.c <- a.x
-- u.c <- b.list
-- /out.z <- b.z
-- t <~ b.y

== FROM first, with one insert
FROM (SELECT x FROM s) q INSERT OVERWRITE TABLE t SELECT q.x
-- t.x <- s.x
-- unresolved: unknown_schema

== lateral views in a chain
CREATE TABLE t AS SELECT k, v, p, e, j1 FROM s
LATERAL VIEW explode(m) a AS k, v LATERAL VIEW OUTER posexplode(split(v, sep)) b AS p, e
LATERAL VIEW json_tuple(doc, 'a', 'b') c AS j1, j2
-- t.k, t.v <- s.m
-- t.p, t.e <- s.m, s.sep
-- t.j1 <- s.doc

== a join on a lateral view's column
CREATE TABLE t AS SELECT u.y FROM s LATERAL VIEW explode(s.ids) l AS id JOIN u ON u.k = l.id
-- t.y <- u.y
-- t <~ s.ids, u.k

== stack deals its arguments out
CREATE TABLE t AS SELECT n, v FROM s LATERAL VIEW stack(2, 'a', x, label, y) l AS n, v
-- t.n <- s.label
-- t.v <- s.x, s.y

== inline takes a struct's members from its type
-- table s: items array<struct<sku:string,price:decimal(9,2)>>
CREATE TABLE t AS SELECT inline(items) FROM s
-- t.sku, t.price <- s.items

== members and elements come from their column
CREATE TABLE t AS SELECT geo.lat, s.geo.at.lon, m['k'] AS v, list[i].name AS n FROM s
-- t.lat, t.lon <- s.geo
-- t.v <- s.m
-- t.n <- s.list, s.i

== a regular expression for columns
-- table s: x, y, ds
CREATE TABLE t AS SELECT `(ds)?+.+` FROM s
-- t.x <- s.x
-- t.y <- s.y

== unnamed columns, and no lateral aliases
CREATE TABLE t AS SELECT x + 1 AS y, y * 2 FROM s
-- t.y <- s.x
-- t._c1 <- s.y

== load, export and import
LOAD DATA LOCAL INPATH '/in/a.txt' OVERWRITE INTO TABLE t PARTITION (d = '1');
EXPORT TABLE u PARTITION (d = '1') TO 'hdfs://nn/x';
IMPORT TABLE v FROM 'hdfs://nn/y'
-- reads: /in/a.txt, u, hdfs://nn/y
-- writes: t, hdfs://nn/x, v
-- unresolved: unknown_schema

== a directory with a format
INSERT OVERWRITE LOCAL DIRECTORY '/out' ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' STORED AS TEXTFILE SELECT x FROM `db.s`
-- /out.x <- db.s.x

== exchange partition moves rows into the table that is altered
-- table s: x
ALTER TABLE t EXCHANGE PARTITION (d = '1') WITH TABLE s
-- t.x <- s.x

== changed columns
CREATE TABLE t (a INT, b INT);
ALTER TABLE t CHANGE COLUMN a id BIGINT;
ALTER TABLE t ADD COLUMNS (c STRUCT<p:INT,q:INT>, d INT) CASCADE;
ALTER TABLE t ADD IF NOT EXISTS PARTITION (p = 1) LOCATION '/p';
MSCK REPAIR TABLE t; ADD JAR /x.jar; CREATE TEMPORARY FUNCTION f AS 'com.x.F';
INSERT INTO t SELECT w, x, y, z FROM s
-- t.id <- s.w
-- t.b <- s.x
-- t.c <- s.y
-- t.d <- s.z

== transform with a bare list of names, or none
CREATE TABLE t AS SELECT TRANSFORM (x, y) USING 'f' AS a, b FROM s;
CREATE TABLE u AS SELECT TRANSFORM (x) USING 'f' FROM s
-- t.a, t.b <- s.x, s.y
-- u.key, u.value <- s.x

== map and reduce
FROM (FROM s MAP s.x, s.y USING 'm' AS k, v CLUSTER BY k) m
INSERT INTO t (a) REDUCE m.v USING 'r' AS total
-- t.a <- s.x, s.y

== grouping sets and sampling
CREATE TABLE t AS SELECT x, y, grouping__id AS g FROM s TABLESAMPLE (BUCKET 1 OUT OF 4 ON x) q GROUP BY x, y GROUPING SETS ((x, y), x)
-- t.x <- s.x
-- t.y <- s.y

== alter view
ALTER VIEW v AS SELECT x FROM s
-- v.x <- s.x
