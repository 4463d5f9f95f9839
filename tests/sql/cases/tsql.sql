-- T-SQL. tests/sql/test_cases.py explains the comments.

== batches with no semicolons
USE [db]
GO
IF OBJECT_ID('dbo.t') IS NOT NULL DROP TABLE dbo.t
DROP TABLE IF EXISTS #m
SELECT TOP (5) a = s.x, [b c] = ISNULL(s.y, 0) INTO dbo.t FROM other..s s WITH (NOLOCK)
INSERT dbo.u WITH (TABLOCK) (a) SELECT x FROM srv.far.dbo.s UNION ALL SELECT 1
TRUNCATE TABLE dbo.v
GO 2
-- db.dbo.t.a <- other.dbo.s.x
-- db.dbo.t.b c <- other.dbo.s.y
-- db.dbo.u.a <- srv.far.dbo.s.x
-- writes: db.dbo.v

== update and delete by alias
UPDATE x SET x.a = s.y, n += s.z FROM dbo.t AS x JOIN s ON s.k = x.k
DELETE TOP (10) d FROM u d JOIN s ON s.k = d.k
UPDATE v SET a = s.y FROM s WHERE s.k = v.k
DELETE FROM w FROM w JOIN s ON s.k = w.k
-- dbo.t.a, v.a <- s.y
-- dbo.t.n <- s.z, dbo.t.n
-- changes: dbo.t, u, v, w

== a change through a CTE
WITH c AS (SELECT k, ROW_NUMBER() OVER (PARTITION BY k ORDER BY o) AS n FROM t) DELETE FROM c WHERE n > 1
-- t <~ t.k, t.o
-- writes: t

== output into
DELETE FROM s OUTPUT deleted.x, GETDATE() INTO t (a, b) WHERE y = 1;
MERGE u AS d USING w ON d.k = w.k
WHEN MATCHED THEN UPDATE SET a = w.x
WHEN NOT MATCHED BY TARGET THEN INSERT (a) VALUES (w.x)
WHEN NOT MATCHED BY SOURCE THEN DELETE
OUTPUT $action, inserted.a, w.z INTO log (verb, a, z);
-- t.a <- s.x
-- u.a <- w.x
-- log.a <- u.a
-- log.z <- w.z
-- writes: s

== variables, a table variable and error handling
CREATE OR ALTER PROC dbo.p @since AS date = NULL, @n int OUTPUT WITH EXECUTE AS OWNER AS
BEGIN TRY
  BEGIN TRAN
  DECLARE @top money, @m int = 1
  DECLARE @rows TABLE (id int IDENTITY(1, 1), v int)
  SELECT @top = MAX(x) FROM s WHERE d > @since
  INSERT INTO @rows SELECT y FROM s
  WHILE @m < 3 BEGIN SET @m = @m + 1 END
  IF EXISTS (SELECT 1 FROM u) INSERT INTO t (a, b) SELECT @top, r.v FROM @rows r
  ELSE PRINT 'none'
  COMMIT
END TRY
BEGIN CATCH
  ROLLBACK; THROW
END CATCH
-- t.a <- s.x
-- t.b <- s.y
-- reads: u

== an identity column is skipped
CREATE TABLE t (id int IDENTITY PRIMARY KEY, a nvarchar(max) NULL, k int REFERENCES r (k) ON DELETE SET NULL, INDEX i (a)) ON [PRIMARY]
INSERT INTO t SELECT x, y FROM s
-- t.a <- s.x
-- t.k <- s.y

== apply
CREATE VIEW v WITH SCHEMABINDING AS
SELECT p.value AS part, j.a, l.y, CONVERT(varchar(10), s.d, 120) AS day, DATEPART(yy, s.d) AS year, c.twice
FROM s CROSS APPLY STRING_SPLIT(s.csv, ',') p OUTER APPLY OPENJSON(s.doc) WITH (a int '$.a') j
OUTER APPLY (SELECT TOP 1 u.y FROM u WHERE u.k = s.k ORDER BY u.o) l CROSS APPLY (VALUES (s.x * 2)) c (twice)
-- v.part <- s.csv
-- v.a <- s.doc
-- v.y <- u.y
-- v.day, v.year <- s.d
-- v.twice <- s.x

== pivot
SELECT k, [1] AS jan INTO t FROM (SELECT k, m, x FROM s) q PIVOT (SUM(x) FOR m IN ([1], [2])) p
-- t.k <- s.k
-- t.jan <- s.x

== exec
EXEC ('INSERT INTO t (a) SELECT x FROM s')
EXEC sp_executesql N'DELETE FROM u WHERE k = @k', N'@k int', @k = 1
INSERT INTO v EXEC dbo.report @year = 2020
EXEC sp_rename 'dbo.a', 'b'
BULK INSERT w FROM 'C:\in.csv' WITH (FIRSTROW = 2)
-- t.a <- s.x
-- reads: dbo.a, C:\in.csv
-- writes: u, v, dbo.b, w
-- unresolved: opaque

== a trigger, and a cursor
CREATE TRIGGER tr ON s AFTER INSERT, UPDATE AS INSERT INTO t (a) SELECT x FROM inserted
GO
DECLARE @v int
DECLARE c CURSOR LOCAL FOR SELECT y FROM u
OPEN c FETCH NEXT FROM c INTO @v
WHILE @@FETCH_STATUS = 0 BEGIN UPDATE w SET a = @v FETCH NEXT FROM c INTO @v END
CLOSE c DEALLOCATE c
-- t.a <- s.x
-- w.a <- u.y

== recursion, paging and a partition switch
-- table u: a
;WITH c AS (SELECT k, x FROM s UNION ALL SELECT s.k, c.x + s.y FROM s JOIN c ON s.p = c.k)
INSERT INTO t (a) SELECT x FROM c ORDER BY k OFFSET 1 ROWS FETCH NEXT 5 ROWS ONLY OPTION (MAXRECURSION 0)
ALTER TABLE u SWITCH PARTITION 1 TO v PARTITION 1
-- t.a <- s.x, s.y
-- v.a <- u.a

== an inline function, and concatenation by XML
CREATE FUNCTION dbo.f (@k int) RETURNS TABLE AS RETURN (SELECT x FROM s WHERE k = @k)
GO
SELECT STUFF((SELECT ',' + y FROM u FOR XML PATH(''), TYPE).value('.', 'nvarchar(max)'), 1, 1, '') AS a INTO t
-- t.a <- u.y
-- reads: s

== the methods of XML
SELECT IDENTITY(int, 1, 1) AS n, x.value('(/a)[1]', 'int') AS v, r.c.value('@id', 'int') AS id
INTO t FROM s CROSS APPLY s.y.nodes('/a') r (c)
-- t.v <- s.x
-- t.id <- s.y

== a file as a rowset
SELECT a INTO t FROM OPENROWSET(BULK 's3://lake/in', FORMAT = 'PARQUET') WITH (a INT) AS r
-- t.a <- s3://lake/in.a

== a query on a linked server
SELECT a INTO t FROM OPENQUERY(remote, 'SELECT a FROM s')
-- writes: t
-- unresolved: opaque
