-- Oracle. tests/sql/test_cases.py explains the comments.

== a procedure
CREATE OR REPLACE PROCEDURE p (n IN NUMBER) IS
  most NUMBER;
BEGIN
  SELECT MAX(x) INTO most FROM s WHERE ROWNUM < n;
  INSERT INTO t (a, b, c) SELECT most, q.NEXTVAL, SYSDATE FROM dual;
END p;
/
-- t.a <- s.x

== merge with conditions, and an old outer join
MERGE INTO t USING (SELECT a.k, b.y FROM a, b WHERE a.k = b.k (+)) s ON (t.k = s.k)
WHEN MATCHED THEN UPDATE SET t.v = s.y WHERE s.y > 0
-- t.v <- b.y
-- t <~ a.k

== a collection as a table
CREATE TABLE t AS SELECT e.column_value v FROM s, TABLE(s.arr) e
-- t.v <- s.arr

== a package
CREATE OR REPLACE PACKAGE BODY k AS total NUMBER; PROCEDURE p IS BEGIN INSERT INTO t (x) SELECT a FROM s; END p;
PROCEDURE q (n NUMBER) IS BEGIN INSERT INTO u (x) SELECT b FROM s LOG ERRORS INTO e REJECT LIMIT UNLIMITED; END; END k;
-- t.x <- s.a
-- u.x <- s.b

== a merge that deletes what it has updated
MERGE INTO t USING s ON (t.id = s.id) WHEN MATCHED THEN UPDATE SET t.a = s.a DELETE WHERE s.gone = 1
-- t.a <- s.a
-- t <~ s.gone
