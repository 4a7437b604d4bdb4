package dev.millrace.cli.errors;

import dev.millrace.bigquery.replay.Decoders;
import dev.millrace.bigquery.replay.ErrorLog;
import dev.millrace.cli.CommandFailure;
import dev.millrace.cli.ConnectorFile;
import dev.millrace.cli.Placeholders;
import dev.millrace.cli.preview.WorkerSettings;
import org.apache.kafka.common.config.ConfigException;

/** What replay takes from Connect's own settings in a sink's file. */
public final class ReplayOptions {
  private ReplayOptions() {}

  public static ErrorLog.Options of(ConnectorFile file, boolean dryRun, boolean force) {
    Placeholders.refuse(file, key -> key.startsWith("topics"));
    WorkerSettings worker = new WorkerSettings(file.config());
    try {
      return new ErrorLog.Options(
          new Decoders(worker.converter("key"), worker.converter("value"), worker.hasTransforms()),
          worker.topics().orElse(topic -> true),
          dryRun,
          force);
    } catch (ConfigException e) {
      throw CommandFailure.badSettings(file, e);
    }
  }
}
