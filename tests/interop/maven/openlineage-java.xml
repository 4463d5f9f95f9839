<!-- OpenLineage's Java client, whose transports the Spark listener uses too. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>lineage-mesh.interop</groupId>
  <artifactId>openlineage-java</artifactId>
  <version>0</version>
  <dependencies>
    <dependency>
      <groupId>io.openlineage</groupId>
      <artifactId>openlineage-java</artifactId>
      <version>1.55.0</version>
    </dependency>
  </dependencies>
</project>
