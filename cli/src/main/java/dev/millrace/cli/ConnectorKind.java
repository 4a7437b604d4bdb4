package dev.millrace.cli;

import dev.millrace.bigquery.BigQuerySinkConnector;
import dev.millrace.bigtable.BigtableSourceConnector;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Which of the two plugins a connector uses. */
public enum ConnectorKind {
  SOURCE(BigtableSourceConnector.class),
  SINK(BigQuerySinkConnector.class);

  private final Class<?> plugin;

  ConnectorKind(Class<?> plugin) {
    this.plugin = plugin;
  }

  /** Throws {@link CommandFailure} unless the file names one of them. */
  public static ConnectorKind of(ConnectorFile file) {
    String name = file.setting("connector.class");
    return named(name)
        .orElseThrow(
            () ->
                new CommandFailure(
                    "%s: connector.class is %s. Give %s or %s."
                        .formatted(
                            file.path(), name, SOURCE.plugin.getName(), SINK.plugin.getName())));
  }

  /** Connect also takes a class without its package, and without "Connector". */
  public static Optional<ConnectorKind> named(String text) {
    String name = text.strip();
    return Arrays.stream(values())
        .filter(
            kind ->
                kind.plugin.getName().equals(name)
                    || List.of(name, name + "Connector").contains(kind.plugin.getSimpleName()))
        .findFirst();
  }
}
