package dev.millrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WordingTest {
  private static final String REMEDY =
      "Delete the ledger gs://b/%swriters/sink/ledger.json and restart the task.";

  @Test
  void adviceToDeleteReplaysLedgerSparesTheConnectors() {
    assertThat(Wording.forACommand(REMEDY.formatted("replays/")))
        .contains("and run the command again.")
        .endsWith("Leave the connector's alone.");
  }

  @Test
  void theConnectorsLedgerIsNotCalledReplays() {
    assertThat(Wording.forACommand(REMEDY.formatted(""))).doesNotContain("replay's own");
  }
}
