-- Spends its time in many of SQLite's functions, for ever.
CREATE TABLE words (n INTEGER PRIMARY KEY, word TEXT);
CREATE INDEX by_word ON words (word);
WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 2000)
INSERT INTO words SELECT n, hex(randomblob(8)) FROM counter;
WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter)
SELECT sum((SELECT length(group_concat(printf('%s-%d', lower(word), counter.n))) FROM (
  SELECT word FROM words WHERE word > hex(counter.n) AND word LIKE '%A%' ORDER BY substr(word, 3) LIMIT 50
))) FROM counter;
