package dev.millrace.emulators.bigquery.table;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.emulators.http.ApiException;
import dev.millrace.emulators.http.Json;
import java.time.Clock;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** The datasets' REST resources. Their tables are in the {@link Catalog}. */
public final class Datasets {
  private static final Pattern DATASET_ID = Pattern.compile("\\w{1,1024}");

  private final Clock clock;
  private final Map<DatasetName, ObjectNode> datasets = new HashMap<>();

  Datasets(Clock clock) {
    this.clock = clock;
  }

  public synchronized ObjectNode create(DatasetName name, ObjectNode properties) {
    Json.allowOnly(
        properties,
        "dataset",
        Set.of("datasetReference", "location", "description", "friendlyName", "labels"));
    Labels.check(properties.path("labels"));
    if (!DATASET_ID.matcher(name.dataset()).matches()) {
      throw ApiException.invalid("Invalid dataset ID \"" + name.dataset() + "\".");
    }
    if (exists(name)) {
      throw new ApiException(409, "duplicate", "Already Exists: Dataset " + name);
    }
    ObjectNode resource =
        properties
            .deepCopy()
            .put("kind", "bigquery#dataset")
            .put("id", name.toString())
            .put("location", properties.path("location").asText("US"))
            .put("creationTime", Long.toString(clock.millis()));
    resource
        .putObject("datasetReference")
        .put("projectId", name.project())
        .put("datasetId", name.dataset());
    datasets.put(name, resource);
    return resource;
  }

  public synchronized boolean exists(DatasetName name) {
    return datasets.containsKey(name);
  }

  public synchronized ObjectNode get(DatasetName name) {
    ObjectNode dataset = datasets.get(name);
    if (dataset == null) {
      throw ApiException.notFound("Not found: Dataset " + name);
    }
    return dataset;
  }

  public String location(DatasetName name) {
    return get(name).path("location").asText();
  }

  synchronized void remove(DatasetName name) {
    datasets.remove(name);
  }
}
