import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalog.Table;

/** Runs a file of SQL statements, then prints each table's columns. Settings come as -Dspark.* options. */
public class SparkScript {
    public static void main(String[] arguments) throws Exception {
        try (SparkSession spark = SparkSession.builder().getOrCreate()) {
            for (String statement : Files.readString(Path.of(arguments[0])).strip().split(";")) {
                spark.sql(statement);
            }
            for (Table table : spark.catalog().listTables().collectAsList()) {
                if (!table.isTemporary()) {
                    String columns = String.join(" ", spark.table(table.name()).columns());
                    System.out.println(table.database() + "." + table.name() + " " + columns);
                }
            }
        }
    }
}
