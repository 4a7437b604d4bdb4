package dev.millrace.emulators.bigquery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.emulators.contract.Contract;
import dev.millrace.emulators.contract.Target;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each case loads one value into a column v of the given type and further properties. */
@Contract
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ValuesContractTest {
  @AutoClose private final ScratchDataset bq = new ScratchDataset(Target.chosen());

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          STRING     | 'maxLength':'2'  | '😀é'                  | 😀é
          INT64      |                | '9223372036854775807'  | 9223372036854775807
          INT64      |                | -9007199254740991      | -9007199254740991
          FLOAT64    |                | 'nan'                  | NaN
          NUMERIC    |                | '1.5e2'                | 150
          NUMERIC    |                | '99999999999999999999999999999.999999999' | 99999999999999999999999999999.999999999
          NUMERIC    | 'precision':'3','scale':'2' | '-1.005'      | -1.01
          NUMERIC    | 'precision':'2','scale':'2' | '0'           | 0
          NUMERIC    | 'precision':'3','scale':'2','roundingMode':'ROUND_HALF_EVEN' | '1.025' | 1.02
          BIGNUMERIC |                | '-578960446186580977117854925043439539266.34992332820282019728792003956564819968' | -578960446186580977117854925043439539266.34992332820282019728792003956564819968
          DATE       |                | '2024-2-29'            | 2024-02-29
          TIME       |                | '01:02:03.4'           | 01:02:03.400
          DATETIME   |                | '9999-12-31 23:59:59.999999' | 9999-12-31T23:59:59.999999
          TIMESTAMP  |                | '2020-01-02 03:04:05'  | 2020-01-02T03:04:05Z
          TIMESTAMP  |                | '2020-01-02T03:04:05+05:30' | 2020-01-01T21:34:05Z
          TIMESTAMP  |                | '2020-01-02 03:04:05 UTC' | 2020-01-02T03:04:05Z
          JSON       |                | '[1]'                  | "[1]"
          RECORD     | 'fields':[{'name':'x','type':'INT64'}] | {'X':'1'} | {x=1}
          BOOL       |                | true                   | true
          """)
  void stores(String type, String properties, String json, String expected) throws IOException {
    String table = bq.tableOf(type, properties);
    bq.load(bq.staged(table, "{'v':" + json + "}"));

    assertThat(bq.column(table, "v")).map(String::valueOf).containsExactly(expected);
  }
}
