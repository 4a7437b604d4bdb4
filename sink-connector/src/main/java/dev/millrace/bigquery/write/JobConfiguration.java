package dev.millrace.bigquery.write;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.bigquery.commit.Destination;
import dev.millrace.bigquery.commit.TableId;
import java.util.List;

/** Writes what a load job is to do: append newline-delimited JSON, by an explicit schema. */
final class JobConfiguration {
  private JobConfiguration() {}

  /** Loads into {@code target} files that were staged for the table with this {@code resource}. */
  static ObjectNode of(
      Destination.Table table, JsonNode resource, TableId target, List<String> files, int maxBad) {
    ObjectNode configuration = JsonNodeFactory.instance.objectNode();
    configuration.putObject("labels").put("tool", "millrace");
    ObjectNode load =
        configuration
            .putObject("load")
            .put("sourceFormat", "NEWLINE_DELIMITED_JSON")
            .put("createDisposition", "CREATE_NEVER")
            .put("writeDisposition", "WRITE_APPEND")
            .put("maxBadRecords", maxBad)
            .set("destinationTable", BigQueryApi.reference(target));
    ArrayNode uris = load.putArray("sourceUris");
    files.forEach(uris::add);
    ArrayNode fields = load.putObject("schema").putArray("fields");
    for (JsonNode field : Tables.fields(resource)) {
      if (!table.defaulted().contains(field.path("name").asText())
          && !field.has("generatedColumn")) {
        fields.add(withoutPolicyTags(field.deepCopy()));
      }
    }
    return configuration;
  }

  /** Naming a policy tag in a job counts as setting it, which takes permissions of its own. */
  private static JsonNode withoutPolicyTags(JsonNode field) {
    field.path("fields").forEach(JobConfiguration::withoutPolicyTags);
    return ((ObjectNode) field).without("policyTags");
  }
}
