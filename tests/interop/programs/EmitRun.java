import io.openlineage.client.Clients;
import io.openlineage.client.OpenLineage;
import io.openlineage.client.OpenLineageClient;
import java.net.URI;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.UUID;

/** Reports one run, of a namespace, input, output and SQL, by the transport that OPENLINEAGE_CONFIG names. */
public class EmitRun {
    public static void main(String[] arguments) throws Exception {
        OpenLineage spec = new OpenLineage(URI.create("https://example.com/tests"));
        OpenLineage.JobFacets facets =
            spec.newJobFacetsBuilder().sql(spec.newSQLJobFacetBuilder().query(arguments[3]).build()).build();
        OpenLineageClient client = Clients.newClient();
        client.emit(spec.newRunEventBuilder()
            .eventType(OpenLineage.RunEvent.EventType.COMPLETE)
            .eventTime(ZonedDateTime.now())
            .run(spec.newRunBuilder().runId(UUID.randomUUID()).build())
            .job(spec.newJobBuilder().namespace("jobs").name("copy").facets(facets).build())
            .inputs(List.of(spec.newInputDatasetBuilder().namespace(arguments[0]).name(arguments[1]).build()))
            .outputs(List.of(spec.newOutputDatasetBuilder().namespace(arguments[0]).name(arguments[2]).build()))
            .build());
        client.close();
    }
}
