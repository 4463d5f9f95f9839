# The company's catalog, with the names and the copy of the shipments table.
regions: [eu, us, apac]

global_tables:
  - name: orders
    primary: {region: eu, namespace: "hive://metastore:9083", name: dw.orders}
    replicas: [{region: us, namespace: "hive://metastore:9083", name: dw.orders_eu}]
  - name: shipments
    primary: {region: eu, namespace: "hive://metastore:9083", name: dw.shipments}
    replicas: [{region: us, namespace: "hive://metastore:9083", name: dw.shipments_eu}]

same:
  - - {region: eu, namespace: "spark://thrift:10000", name: dw.customers}
    - {region: eu, namespace: "hive://metastore:9083", name: dw.customers}
  - - {region: eu, namespace: "s3://fernway-lake-eu", name: warehouse/shipments}
    - {region: eu, namespace: "hive://metastore:9083", name: dw.shipments}

namespaces:
  - {namespace: "postgres://treasury.fernway.example:5432", home: apac}
