package dev.millrace.emulators.bigquery;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.emulators.bigquery.table.Catalog;
import dev.millrace.emulators.bigquery.table.DatasetName;
import dev.millrace.emulators.http.Json;
import dev.millrace.emulators.http.Request;
import dev.millrace.emulators.http.Response;
import dev.millrace.emulators.http.Route;
import java.util.List;

/** The {@code datasets} methods. */
record DatasetCalls(Catalog catalog) {
  private static final String DATASETS = "/bigquery/v2/projects/{}/datasets";

  static DatasetName name(Request request) {
    return new DatasetName(request.segment(0), request.segment(1));
  }

  List<Route> routes() {
    return List.of(
        Route.of("datasets.insert", "POST " + DATASETS, this::insert),
        Route.of(
            "datasets.get",
            "GET " + DATASETS + "/{}",
            request -> Response.json(catalog.datasets().get(name(request)))),
        Route.of("datasets.delete", "DELETE " + DATASETS + "/{}", this::delete, "deleteContents"));
  }

  private Response insert(Request request) {
    ObjectNode dataset = request.json();
    String id = Json.required(dataset.path("datasetReference"), "datasetId");
    return Response.json(
        catalog.datasets().create(new DatasetName(request.segment(0), id), dataset));
  }

  private Response delete(Request request) {
    catalog.deleteDataset(
        name(request), request.parameter("deleteContents").orElse("").equals("true"));
    return Response.empty(204);
  }
}
