<!-- Spark SQL, to run in local mode. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>lineage-mesh.interop</groupId>
  <artifactId>spark</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.12</artifactId>
      <version>3.5.10</version>
    </dependency>
  </dependencies>
</project>
