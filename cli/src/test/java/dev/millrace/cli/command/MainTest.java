package dev.millrace.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

class MainTest {
  static Stream<String> commands() {
    return namesUnder(Main.commandLine());
  }

  @ParameterizedTest
  @MethodSource("commands")
  void everyCommandsHelpHasAnExampleOfItsOwn(String command) {
    Outcome outcome =
        Outcome.run(
            Main.commandLine(),
            (command + " --help").substring("millrace ".length()).split(" ", -1));

    assertThat(outcome.status()).isZero();
    assertThat(outcome.out()).containsSubsequence("Examples:", "  " + command + " ");
  }

  @Test
  void aKeyThatTheShellSplitIntoWordsIsNotEchoed() {
    Outcome outcome =
        Outcome.run(
            Main.commandLine(),
            "check",
            "sink.json",
            "--set",
            "gcp.credentials.json={",
            "\"private_key\":",
            "\"s3cret\"",
            "}");

    assertThat(outcome.status()).isEqualTo(2);
    assertThat(outcome.err()).contains("quotes").doesNotContain("s3cret");
  }

  private static Stream<String> namesUnder(CommandLine command) {
    return Stream.concat(
        Stream.of(command.getCommandSpec().qualifiedName()),
        command.getSubcommands().values().stream().flatMap(MainTest::namesUnder));
  }
}
