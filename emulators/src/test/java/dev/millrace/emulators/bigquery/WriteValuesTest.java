package dev.millrace.emulators.bigquery;

import static dev.millrace.emulators.bigquery.Writers.failure;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.cloud.bigquery.storage.v1.Exceptions;
import com.google.cloud.bigquery.storage.v1.JsonStreamWriter;
import com.google.cloud.bigquery.storage.v1.ProtoRows;
import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.Timestamp;
import com.google.rpc.Code;
import dev.millrace.emulators.bigquery.Writers.Writer;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.json.JSONArray;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WriteValuesTest {
  @AutoClose private final Fixture fixture = new Fixture();
  private final Writers writers = new Writers(fixture);

  @Test
  void rangesMayBeOpenButNotEmpty() throws Exception {
    fixture.createTable("t", "{'name':'r','type':'RANGE','rangeElementType':{'type':'DATE'}}");
    JsonStreamWriter writer = writers.json();
    writer.append(new JSONArray("[{\"r\":{\"start\":1}}]")).get();
    failure(() -> writer.append(new JSONArray("[{\"r\":{\"start\":1,\"end\":1}}]")).get())
        .isInstanceOf(Exceptions.AppendSerializationError.class);
    assertThat(fixture.column("t", "r"))
        .singleElement()
        .hasToString("{start=1970-01-02, end=null}");
  }

  @Test
  void otherAcceptedTypesConvert() throws Exception {
    fixture.createTable(
        "t",
        """
        {'name':'b','type':'BOOL'},{'name':'i','type':'INT64'},{'name':'f','type':'FLOAT64'},{'name':'y','type':'BYTES'},
        {'name':'d','type':'DATE'},{'name':'ts','type':'TIMESTAMP'},{'name':'dt','type':'DATETIME'},{'name':'n','type':'NUMERIC'}""");
    writers
        .open(
            writers.defaultStream,
            "uint64 b",
            "uint32 i",
            "float f",
            "string y",
            "string d",
            "int32 ts",
            "string dt",
            "double n")
        .append(
            "b: 2 i: 4294967295 f: 0.5 y: 'a' d: '2020-1-2' ts: 1 dt: '2020-01-02 03:04:05' n: 1.25");
    assertThat(fixture.rows("t").get(0).values())
        .containsExactly(
            true,
            4294967295L,
            0.5,
            new byte[] {'a'},
            LocalDate.of(2020, 1, 2),
            Instant.ofEpochSecond(0, 1000),
            LocalDateTime.of(2020, 1, 2, 3, 4, 5),
            new BigDecimal("1.25"));
  }

  @Test
  void enumsAndWellKnownMessagesConvert() throws Exception {
    fixture.createTable(
        "t",
        "{'name':'ts','type':'TIMESTAMP'},{'name':'iv','type':'INTERVAL'},{'name':'s','type':'STRING'},{'name':'i','type':'INT64'}");
    DescriptorProto.Builder message =
        Writers.message("message ts", "message iv", "enum s", "enum i")
            .addNestedType(Timestamp.getDescriptor().toProto())
            .addNestedType(com.google.protobuf.Duration.getDescriptor().toProto())
            .addEnumType(Code.getDescriptor().toProto());
    List<String> types = List.of("Timestamp", "Duration", "Code", "Code");
    IntStream.range(0, 4).forEach(i -> message.getFieldBuilder(i).setTypeName(types.get(i)));
    writers
        .open(writers.defaultStream, message.build(), options -> {})
        .append(
            "ts {seconds: 5 nanos: 1000} iv {seconds: -3661 nanos: -500000000} s: ABORTED i: ABORTED");
    assertThat(fixture.rows("t").get(0).values())
        .containsExactly(Instant.ofEpochSecond(5, 1000), "0-0 0 -1:1:1.5", "ABORTED", 10L);
  }

  @Test
  void valuesThatDoNotFitAreRowErrors() throws Exception {
    fixture.createTable(
        "t",
        """
        {'name':'id','type':'INT64','mode':'REQUIRED'},{'name':'bar','type':'TIMESTAMP'},{'name':'d','type':'DATE'},
        {'name':'tm','type':'TIME'},{'name':'dt','type':'DATETIME'},{'name':'n','type':'NUMERIC','precision':'2'},
        {'name':'j','type':'JSON'},{'name':'g','type':'GEOGRAPHY'},{'name':'iv','type':'INTERVAL'},{'name':'s','type':'STRING'}""");
    Writer writer =
        writers.open(
            writers.defaultStream,
            "int64 id",
            "int64 bar",
            "int32 d",
            "int64 tm",
            "int64 dt",
            "string n",
            "string j",
            "string g",
            "string iv",
            "string s");
    List<String> bad =
        List.of(
            "bar: -9223372036854775808",
            "d: 2932897",
            "tm: 1000000",
            "dt: 1577934245000000",
            "n: '100'",
            "n: '0.0000000001'",
            "j: '{'",
            "g: 'POINT(0 91)'",
            "iv: 'P1DT1H'");
    Map<Integer, String> errors =
        writer.rowErrors(bad.stream().map(field -> "id: 1 " + field).toArray(String[]::new));
    assertThat(errors)
        .hasSameSizeAs(bad)
        .containsEntry(
            0, "Timestamp field value is out of range: -9223372036854775808 on field bar.");
    assertThat(writer.rowErrors("id: 1", "s: 'a'"))
        .isEqualTo(Map.of(1, "Missing required field: id."));

    // Field 10 with a byte that is not UTF-8, and field 11, which the writer schema lacks.
    ProtoRows malformed =
        ProtoRows.newBuilder()
            .addSerializedRows(ByteString.fromHex("08015201ff"))
            .addSerializedRows(ByteString.fromHex("08015801"))
            .build();
    failure(() -> writer.writer().append(malformed).get())
        .isInstanceOfSatisfying(
            Exceptions.AppendSerializationError.class,
            e -> assertThat(e.getRowIndexToErrorMessage()).containsOnlyKeys(0, 1));
    failure(() -> writers.open(writers.defaultStream, "string id").append("id: '1'"))
        .hasMessageContaining("mismatched");
    failure(() -> writers.open(writers.defaultStream, "string s").append("s: '1'"))
        .hasMessageContaining("required field id");
    assertThat(fixture.rows("t")).isEmpty();
  }

  @Test
  void partitioningColumnMustBeInTheStreamingWindow() throws Exception {
    fixture.insert(
        "t", "{'timePartitioning':{'type':'DAY','field':'d'}}", "{'name':'d','type':'DATE'}");
    assertThat(
            writers
                .open(writers.defaultStream, "string d")
                .rowErrors(
                    "d: '2016-03-03'", "d: '2016-03-04'", "", "d: '2027-03-04'", "d: '2027-03-05'"))
        .containsOnlyKeys(0, 4);
  }
}
