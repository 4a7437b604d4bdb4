package dev.millrace.emulators.bigquery;

import static dev.millrace.emulators.bigquery.Writers.upsert;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.cloud.bigquery.storage.v1.AppendRowsRequest.MissingValueInterpretation;
import com.google.cloud.bigquery.storage.v1.WriteStream;
import dev.millrace.emulators.bigquery.Writers.Writer;
import dev.millrace.emulators.contract.Contract;
import dev.millrace.emulators.contract.IfWrong;
import dev.millrace.emulators.contract.Target;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.json.JSONArray;
import org.json.JSONObject;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

@Contract
class WriteValuesContractTest {
  @AutoClose private final ScratchDataset bq = new ScratchDataset(Target.chosen());
  private final Writers writers = new Writers(bq);

  @Test
  void googlesEncodingOfEveryTypeMatchesALoad() throws Exception {
    String fields =
        """
        {'name':'s','type':'STRING'},{'name':'i','type':'INT64','mode':'REQUIRED'},{'name':'f','type':'FLOAT64'},
        {'name':'b','type':'BOOL'},{'name':'n','type':'NUMERIC'},{'name':'bn','type':'BIGNUMERIC'},
        {'name':'p','type':'NUMERIC','precision':'4','scale':'1'},{'name':'d','type':'DATE'},{'name':'tm','type':'TIME'},
        {'name':'dt','type':'DATETIME'},{'name':'ts','type':'TIMESTAMP'},{'name':'g','type':'GEOGRAPHY'},
        {'name':'j','type':'JSON'},{'name':'iv','type':'INTERVAL'},{'name':'Größe in-cm','type':'INT64'},
        {'name':'r','type':'RECORD','mode':'REPEATED','fields':[{'name':'Tags','type':'STRING','mode':'REPEATED'}]}""";
    String common =
        """
        's':'é😀','i':'-9223372036854775808','f':0.1,'b':true,'n':'-1.5','bn':'1.00000000000000000000000000000000000001',\
        'p':'1.25','d':'0001-01-01','tm':'03:04:05.123456','dt':'9999-12-31T23:59:59.999999',\
        'ts':'1969-12-31 23:59:59.500000 UTC','g':'POINT(1 2)','Größe in-cm':3,'r':[{'Tags':['a','b']},{}]""";
    bq.createTable("t", fields);
    bq.createTable("loaded", fields);
    bq.load(bq.staged("loaded", "{" + common + ",'j':[1, 2.50],'iv':'P-1Y-2M3DT4H5M6.7S'}"));
    String row = "{" + common + ",'j':'[1, 2.50]','iv':'-1-2 3 4:5:6.7'}";
    writers.awaitTable();
    writers.json().append(new JSONArray().put(new JSONObject(row.replace('\'', '"')))).get();
    assertThat(bq.rows("t")).isEqualTo(bq.rows("loaded"));
    assertThat(bq.rows("t").get(0)).doesNotContainValue(null);
  }

  @Test
  void defaultsFillAbsentColumnsAndUnsetOnesOnRequest() throws Exception {
    bq.createTable(
        "t",
        """
        {'name':'a','type':'INT64','defaultValueExpression':'1'},{'name':'b','type':'INT64','defaultValueExpression':'2'},
        {'name':'c','type':'INT64','defaultValueExpression':'3'}""");
    writers.awaitTable();
    writers.open(writers.defaultStream, "int64 a", "int64 b").append("");
    writers
        .open(
            writers.defaultStream,
            Writers.message("int64 a", "int64 b").build(),
            options ->
                options
                    .setDefaultMissingValueInterpretation(MissingValueInterpretation.DEFAULT_VALUE)
                    .setMissingValueInterpretationMap(
                        Map.of("b", MissingValueInterpretation.NULL_VALUE)))
        .append("", "a: 9");
    assertThat(bq.rows("t"))
        .map(Object::toString)
        .containsExactlyInAnyOrder(
            "{a=null, b=null, c=3}", "{a=1, b=null, c=3}", "{a=9, b=null, c=3}");
  }

  @Test
  @IfWrong("the task stops instead of logging the row. Use write.mode=load")
  void aValueOutsideTheStreamingWindowIsAnErrorOfItsRow() throws Exception {
    bq.insert("t", "{'timePartitioning':{'type':'DAY','field':'d'}}", "{'name':'d','type':'DATE'}");
    writers.awaitTable();
    LocalDate today = LocalDate.ofInstant(bq.target.now(), ZoneOffset.UTC);
    String[] rows =
        Stream.of(today.minusYears(30), today, today.plusYears(5))
            .map(day -> "d: " + day.toEpochDay())
            .toArray(String[]::new);

    for (String stream : List.of(writers.defaultStream, writers.create(WriteStream.Type.PENDING))) {
      assertThat(writers.open(stream, "int32 d").rowErrors(rows)).containsOnlyKeys(0, 2);
    }
  }

  @Test
  void theHigherSequenceWinsAndATieGoesToTheLater() throws Exception {
    Writer writer = keyed();
    writer.append(
        upsert(1, "ten", "10"),
        upsert(1, "nine", "9"),
        upsert(2, "top", "FFFFFFFFFFFFFFFF/0"),
        upsert(3, "old", "1/a"));
    writer.append(upsert(1, "f", "f"), upsert(2, "low", "1/F"), upsert(3, "tied", "01/A"));
    assertThat(bq.column("t", "v")).containsExactlyInAnyOrder("ten", "top", "tied");
  }

  @Test
  @IfWrong("deletes go to the error log unless the columns outside the key are nullable")
  void aDeleteMayCarryEmptyValuesForRequiredColumns() throws Exception {
    Writer writer = keyed();
    writer.append(upsert(1, "gone", "1"), upsert(2, "kept", "1"));

    writer.append(upsert(1, "", "2").replace("UPSERT", "DELETE"));

    assertThat(bq.column("t", "v")).containsExactly("kept");
  }

  @Test
  @IfWrong(
      "the sink fills in a delete's REQUIRED columns needlessly, and the emulator is too strict")
  void aDeleteNeedsItsRequiredColumns() throws Exception {
    assertThat(keyed().rowErrors("id: 1 _change_type: 'DELETE' _CHANGE_SEQUENCE_NUMBER: '1'"))
        .containsOnlyKeys(0);
  }

  private Writer keyed() throws Exception {
    bq.insert(
        "t",
        "{'tableConstraints':{'primaryKey':{'columns':['id']}},'clustering':{'fields':['id']}}",
        "{'name':'id','type':'INT64'},{'name':'v','type':'STRING','mode':'REQUIRED'}");
    writers.awaitTable();
    return writers.changes(writers.defaultStream);
  }
}
