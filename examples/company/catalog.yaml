regions: [eu, us, apac]

# The EU's orders are copied to the US. APAC has a dw.orders too; it is not listed, so it stays apart.
global_tables:
  - name: orders
    primary: {region: eu, namespace: "hive://metastore:9083", name: dw.orders}
    replicas:
      - {region: us, namespace: "hive://metastore:9083", name: dw.orders_eu}

# dbt reaches the metastore's table through a Thrift server, and names it after that.
same:
  - [{region: eu, namespace: "spark://thrift:10000", name: dw.customers},
     {region: eu, namespace: "hive://metastore:9083", name: dw.customers}]

# There is one treasury database, in APAC, whichever region reads it.
namespaces:
  - {namespace: "postgres://treasury.fernway.example:5432", home: apac}
