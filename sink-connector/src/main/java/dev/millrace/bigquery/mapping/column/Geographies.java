package dev.millrace.bigquery.mapping.column;

import dev.millrace.bigquery.mapping.value.JsonText;
import dev.millrace.bigquery.mapping.value.Misfit;
import dev.millrace.bigquery.mapping.value.Scope;
import dev.millrace.bigquery.mapping.value.Texts;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** Values as GEOGRAPHY, or a {@link Misfit}. Only BigQuery can judge the shape itself. */
final class Geographies {
  /** How WKT and hexadecimal WKB begin, and the member that all GeoJSON has. */
  private static final Pattern START =
      Pattern.compile(
          "(?is)\\s*+(?:(?:(?:MULTI)?(?:POINT|LINESTRING|POLYGON)|GEOMETRYCOLLECTION)"
              + "\\s*+(?:Z?M?\\s*+\\(|EMPTY)|FULLGLOBE|\\{.*?\"type\"|0[01][0-9a-f]{8})");

  private static final int WGS84 = 4326;

  /** Set in the type word of PostGIS's extended WKB when an SRID follows it. */
  private static final int HAS_SRID = 0x2000_0000;

  private static final int HEADER_BYTES = 5;

  private Geographies() {}

  static String text(Object value, @Nullable Schema schema, Scope scope) {
    String text = "";
    if (value instanceof String given) {
      text = given;
    } else if (value instanceof Struct struct && struct.schema().field("wkb") != null) {
      text = debezium(struct);
    } else if (value instanceof Map || value instanceof Struct) {
      text = JsonText.of(value, schema, scope);
    } else if (value instanceof byte[] || value instanceof ByteBuffer) {
      text = wkb(Texts.bytes(value));
    }
    if (!START.matcher(text).lookingAt()) {
      throw Misfit.of(value, "is not a geography. Send WKT such as POINT(1 2), GeoJSON or WKB.");
    }
    return text;
  }

  private static String debezium(Struct shape) {
    if (shape.schema().field("srid") != null && shape.get("srid") instanceof Integer srid) {
      checkSrid(srid);
    }
    Object wkb = shape.get("wkb");
    return wkb == null ? "" : wkb(Texts.bytes(wkb));
  }

  /** As standard WKB in hexadecimal, which has no place for an SRID. */
  private static String wkb(byte[] bytes) {
    if (bytes.length >= HEADER_BYTES + Integer.BYTES) {
      ByteOrder order = bytes[0] == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
      ByteBuffer in = ByteBuffer.wrap(bytes).order(order);
      byte marker = in.get();
      int type = in.getInt();
      if ((marker == 0 || marker == 1) && (type & HAS_SRID) != 0) {
        checkSrid(in.getInt());
        ByteBuffer plain = ByteBuffer.allocate(bytes.length - Integer.BYTES).order(order);
        return HexFormat.of().formatHex(plain.put(marker).putInt(type & ~HAS_SRID).put(in).array());
      }
    }
    return HexFormat.of().formatHex(bytes);
  }

  /** 0 says that the source has none. */
  private static void checkSrid(int srid) {
    if (srid != WGS84 && srid != 0) {
      throw Misfit.of(
          srid,
          "is the shape's SRID, but GEOGRAPHY holds only longitude and latitude in SRID 4326."
              + " Transform it at the source, or use a STRUCT<wkb BYTES, srid INT64> column.");
    }
  }
}
