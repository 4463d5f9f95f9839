-- Databricks. tests/sql/test_cases.py explains the comments.

== streaming tables and flows
CREATE OR REFRESH STREAMING TABLE t AS SELECT a FROM STREAM(s);
CREATE STREAMING TABLE u AS SELECT a FROM STREAM db.s;
CREATE FLOW f AS INSERT INTO t BY NAME SELECT a FROM STREAM(r)
-- t.a <- s.a, r.a
-- u.a <- db.s.a

== a feed of changes
-- table s: id, a, op
APPLY CHANGES INTO t FROM STREAM(s) KEYS (id) SEQUENCE BY a COLUMNS * EXCEPT (op) STORED AS SCD TYPE 1
-- t.id <- s.id
-- t.a <- s.a
