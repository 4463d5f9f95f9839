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
