package dev.millrace.cli.command;

import dev.millrace.cli.SinkFile;
import dev.millrace.cli.status.LedgerReader;
import dev.millrace.cli.status.LedgerStatus;
import dev.millrace.cli.status.StatusText;
import dev.millrace.common.Environment;
import java.time.Clock;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "status",
    description = {
      "Shows a sink's ledger: positions, batches waiting and jobs in flight.",
      "It only reads, so it is safe beside running tasks."
    },
    footerHeading = "%nExamples:%n",
    footer = {
      "  millrace status sink.json",
      "  millrace status sink.json --json | jq '[.batches[].age_seconds] | max'",
      "  curl -s localhost:8083/connectors/my-sink | millrace status -"
    })
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class StatusCommand implements Runnable {
  private final Environment environment;
  private final Clock clock;

  @Spec private CommandSpec spec;
  @Mixin private Inspection arguments;

  StatusCommand() {
    this(Environment.system(), Clock.systemUTC());
  }

  StatusCommand(Environment environment, Clock clock) {
    this.environment = environment;
    this.clock = clock;
  }

  @Override
  public void run() {
    LedgerReader reader = new LedgerReader(environment, clock, arguments.timeout());
    SinkFile sink = new SinkFile(arguments.connector(), spec.commandLine().getErr()::println);
    LedgerStatus status = reader.read(sink.places());
    spec.commandLine().getOut().println(arguments.json() ? status.json() : StatusText.of(status));
  }
}
