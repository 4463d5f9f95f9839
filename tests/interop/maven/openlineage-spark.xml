<!-- OpenLineage's Spark listener. The jar holds all that it needs. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>lineage-mesh.interop</groupId>
  <artifactId>openlineage-spark</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>io.openlineage</groupId>
      <artifactId>openlineage-spark_2.12</artifactId>
      <version>1.39.0</version>
    </dependency>
  </dependencies>
</project>
