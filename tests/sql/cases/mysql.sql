-- MySQL. tests/sql/test_cases.py explains the comments.

== an update of two tables
-- table b: k, y, z
UPDATE LOW_PRIORITY a JOIN b ON a.k = b.k JOIN c ON c.k = b.k SET a.x = b.y, z = c.w
-- a.x <- b.y
-- b.z <- c.w
-- reads: a

== an update of one table of a join
UPDATE t x, s y SET x.a = y.b WHERE x.k = y.k
-- t.a <- s.b

== deletes from joins
DELETE a FROM a LEFT JOIN s ON a.k = s.k WHERE s.k IS NULL;
DELETE FROM b USING b JOIN u ON b.k = u.k;
DELETE QUICK FROM c ORDER BY d LIMIT 1
-- a <~ s.k
-- b <~ u.k
-- changes: a, b, c

== on duplicate key
INSERT IGNORE INTO t (k, a) SELECT k, x FROM s ON DUPLICATE KEY UPDATE b = VALUES(a), c = s.y;
INSERT INTO u (k, a) VALUES (1, (SELECT z FROM s)) AS new ON DUPLICATE KEY UPDATE b = new.a
-- t.k <- s.k
-- t.a, t.b <- s.x
-- t.c <- s.y
-- u.a, u.b <- s.z

== replace, and insert with SET
REPLACE INTO t (a) SELECT x FROM s USE INDEX (i) STRAIGHT_JOIN j;
INSERT u SET a = (SELECT y FROM w), b = 1
-- u.a <- w.y
-- reads: s, j
-- writes: t
-- unresolved: ambiguous_column

== a dump's table, and a list that adds to the query's columns
/*!40101 SET NAMES utf8 */;
CREATE TABLE `t` (`id` int unsigned NOT NULL AUTO_INCREMENT, `x` enum('a','b'), PRIMARY KEY (`id`), UNIQUE KEY `u` (`x`), KEY `i` (`x`(3)))
ENGINE=InnoDB DEFAULT CHARSET=utf8 SELECT y, x FROM s;
LOCK TABLES t WRITE; UNLOCK TABLES;
CREATE ALGORITHM=MERGE DEFINER=`root`@`%` SQL SECURITY DEFINER VIEW v AS SELECT x FROM t
-- t.x <- s.x
-- t.y <- s.y
-- v.x <- t.x

== renames in one statement
CREATE TABLE fresh AS SELECT x FROM s;
RENAME TABLE t TO old, fresh TO t;
DROP TABLE old
-- t.x <- s.x

== files
LOAD DATA LOCAL INFILE '/in.csv' REPLACE INTO TABLE t FIELDS TERMINATED BY ',' (a, @b) SET c = @b;
SELECT x INTO OUTFILE '/out.csv' FIELDS TERMINATED BY ',' FROM s
-- /out.csv.x <- s.x
-- reads: /in.csv
-- writes: t

== a procedure with a cursor
DELIMITER $$
CREATE DEFINER=`a`@`b` PROCEDURE p(IN n INT)
main: BEGIN
  DECLARE done, v INT DEFAULT 0;
  DECLARE c CURSOR FOR SELECT x FROM s WHERE y > n;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = 1;
  OPEN c;
  again: LOOP
    FETCH c INTO v;
    IF done THEN LEAVE again; END IF;
    INSERT INTO t (a) VALUES (v);
  END LOOP again;
  SELECT MAX(z) INTO @top FROM u;
  UPDATE t SET b = @top;
END$$
DELIMITER ;
-- t.a <- s.x
-- t.b <- u.z

== a trigger's rows are its table's
CREATE TRIGGER tr AFTER UPDATE ON s FOR EACH ROW INSERT INTO t (a, b) VALUES (OLD.x, NEW.y);
-- t.a <- s.x
-- t.b <- s.y

== json_table, and double quotes as strings
CREATE TABLE t AS SELECT j.a, CONCAT(s.x, "y") AS b, GROUP_CONCAT(s.z ORDER BY s.o SEPARATOR ',') AS c
FROM s, JSON_TABLE(s.doc, '$[*]' COLUMNS (a INT PATH '$.a')) j
-- t.a <- s.doc
-- t.b <- s.x
-- t.c <- s.z

== a view as mysqldump writes it
/*!40101 SET @saved = @@character_set_client */;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`root`@`localhost` SQL SECURITY DEFINER */
/*!50001 VIEW `v` AS select `s`.`a` AS `a`, UTC_TIMESTAMP AS `seen` from `s` */;
-- v.a <- s.a

== a rename among other changes
-- table a: k
ALTER TABLE a ADD COLUMN x INT, RENAME TO b
-- b.k <- a.k
-- b.x <- a.x

== a qualified column list
INSERT INTO t (t.a, t.b) SELECT x, y FROM s
-- t.a <- s.x
-- t.b <- s.y
