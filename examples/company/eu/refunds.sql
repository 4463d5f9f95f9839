-- Flink SQL: refunds go from the shop's database through Kafka into the lake.
CREATE TABLE refunds (id BIGINT, order_id BIGINT, refund_cents INT, iban STRING, state STRING)
WITH (
    'connector' = 'mysql-cdc',
    'hostname' = 'shop-db',
    'password' = '${password}',
    'database-name' = 'shop',
    'table-name' = 'refunds'
);

CREATE TABLE refund_changes (id BIGINT, order_id BIGINT, refund_cents INT, iban STRING, state STRING)
WITH (
    'connector' = 'kafka',
    'topic' = 'cdc.shop.refunds',
    'properties.bootstrap.servers' = 'kafka:9092',
    'format' = 'debezium-json'
);

CREATE TABLE paid_refunds (order_id BIGINT, amount DECIMAL(12, 2), account_hash STRING)
WITH ('connector' = 'filesystem', 'path' = 's3://fernway-lake-eu/bronze/paid_refunds', 'format' = 'parquet');

EXECUTE STATEMENT SET BEGIN
    INSERT INTO refund_changes SELECT * FROM refunds;

    INSERT INTO paid_refunds
    SELECT order_id, refund_cents / 100.0, SHA256(iban) FROM refund_changes WHERE state = 'paid';
END;
