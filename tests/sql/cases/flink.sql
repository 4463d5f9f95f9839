-- Flink. tests/sql/test_cases.py explains the comments.

== change capture to Kafka to a lake
CREATE TABLE src (id BIGINT, mail STRING, PRIMARY KEY (id) NOT ENFORCED) WITH (
  'connector' = 'mysql-cdc', 'hostname' = 'db.invalid', 'port' = '3306', 'password' = 'secret',
  'database-name' = 'shop', 'table-name' = 'users');
CREATE TEMPORARY TABLE bus (k BIGINT, v STRING, ts TIMESTAMP(3) METADATA FROM 'timestamp' VIRTUAL, p AS PROCTIME()) WITH (
  'connector' = 'upsert-kafka', 'topic' = 'users', 'properties.bootstrap.servers' = 'k1.invalid:9092,k2.invalid:9092');
CREATE CATALOG lake WITH ('type' = 'paimon', 'metastore' = 'hive', 'uri' = 'thrift://hms.invalid:9083');
USE CATALOG lake;
CREATE TABLE ods.users (id BIGINT, mail STRING) WITH ('bucket' = '4');
EXECUTE STATEMENT SET BEGIN
  INSERT INTO default_catalog.default_database.bus SELECT * FROM default_catalog.default_database.src;
  INSERT INTO ods.users SELECT k, v FROM default_catalog.default_database.bus /*+ OPTIONS('a' = 'b') */;
END;
-- bus.k <- src.id
-- bus.v <- src.mail
-- lake.ods.users.id <- bus.k
-- lake.ods.users.mail <- bus.v
-- physical src: mysql://db.invalid:3306 shop.users
-- physical bus: kafka://k1.invalid:9092 users
-- physical lake.ods.users: hive://hms.invalid:9083 ods.users

== sinks
CREATE TABLE f (x INT) WITH ('connector' = 'filesystem', 'path' = 's3a://b/in', 'format' = 'csv');
CREATE TABLE e WITH ('connector' = 'elasticsearch-7', 'hosts' = 'http://es.invalid:9200;http://b.invalid', 'index' = 'i') LIKE f (EXCLUDING ALL);
CREATE TABLE r (x INT) WITH ('connector' = 'redis', 'host' = 'r.invalid', 'key-prefix' = 'user');
CREATE TABLE j (x INT) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://pg.invalid:5432/shop?password=x', 'table-name' = 'o');
BEGIN STATEMENT SET;
INSERT INTO e SELECT x FROM f; INSERT INTO r SELECT x FROM f; UPSERT INTO j SELECT x FROM f;
END;
-- e.x, r.x, j.x <- f.x
-- physical f: s3a://b in
-- physical e: elasticsearch://es.invalid:9200 i
-- physical r: redis://r.invalid:6379 user
-- physical j: postgres://pg.invalid:5432 shop.public.o

== a temporal join
INSERT INTO t (a) SELECT o.x * r.rate FROM o LEFT JOIN r FOR SYSTEM_TIME AS OF o.ts AS r ON o.k = r.k
-- t.a <- o.x, r.rate
-- t <~ o.ts, r.k

== window functions, named and nested
INSERT INTO t (a, b) SELECT window_time, SUM(x)
FROM TABLE(CUMULATE(DATA => TABLE db.s, TIMECOL => DESCRIPTOR(ts), STEP => INTERVAL '1' MINUTE, SIZE => INTERVAL '1' HOUR))
GROUP BY window_start, window_end, window_time;
INSERT INTO u (a, b) SELECT w.window_end, w.k FROM SESSION(TABLE db.s PARTITION BY k, DESCRIPTOR(ts), INTERVAL '5' MINUTES) w;
INSERT INTO v (a) SELECT window_start FROM TABLE(TUMBLE((SELECT p AS q FROM db.s), DESCRIPTOR(q), INTERVAL '1' DAY(3)))
-- t.a, u.a <- db.s.ts
-- t.b <- db.s.x
-- u.b <- db.s.k
-- v.a <- db.s.p

== group windows
INSERT INTO t (a, b) SELECT SESSION_START(ts, INTERVAL '1' HOUR), COUNT(DISTINCT x) FROM s GROUP BY SESSION(ts, INTERVAL '1' HOUR)
-- t.a <- s.ts
-- t.b <- s.x

== table functions and unnest
INSERT INTO t (a, b, c) SELECT word, tag, CAST(ROW(s.x, s.y) AS ROW<p INT, q TIMESTAMP_LTZ(3)>)
FROM s LEFT JOIN LATERAL TABLE(split_words(s.line)) AS w(word, size) ON TRUE CROSS JOIN UNNEST(s.tags) AS g (tag)
-- t.a <- s.line
-- t.b <- s.tags
-- t.c <- s.x, s.y

== nested rows and constructors
CREATE TABLE s (`user` ROW<id INT, `name` STRING>, m MAP<STRING, INT>, n AS `user`.id + 1, u AS n * 2) WITH ('connector' = 'datagen');
INSERT INTO t (a, b, c) SELECT `user`.`name`, MAP['k', m['v']], ARRAY[u] FROM s
-- t.a, t.c <- s.user
-- t.b <- s.m

== create as, and JSON
CREATE TABLE t WITH ('connector' = 'print') AS
SELECT JSON_VALUE(j, '$.a' RETURNING INTEGER DEFAULT 0 ON EMPTY) AS a, JSON_OBJECT(KEY 'k' VALUE x) AS b, FLOOR(ts TO HOUR) AS c,
  TIMESTAMPDIFF(SECOND, p, q) FROM s
-- t.a <- s.j
-- t.b <- s.x
-- t.c <- s.ts
-- t.EXPR$3 <- s.p, s.q

== match recognize, joined
INSERT INTO t (a, b) SELECT m.top, u.y FROM s MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES MAX(A.x) AS top
  PATTERN (A+? B) DEFINE B AS B.z > 0) AS m JOIN u ON u.k = m.k
-- t.a <- s.x
-- t.b <- u.y
-- t <~ s.z, s.ts, s.k

== a source of several topics
CREATE TABLE s (x INT) WITH ('connector' = 'kafka', 'topic' = 'a;b', 'properties.bootstrap.servers' = 'k.invalid:9092');
EXECUTE INSERT INTO t (a) SELECT x FROM s
-- t.a <- s.x
-- physical s: kafka://k.invalid:9092 a

== a plan that is compiled and run
COMPILE AND EXECUTE PLAN '/plans/p.json' FOR INSERT INTO t (a) SELECT a FROM s
-- t.a <- s.a
