// Writes the files of this folder with Apache ORC. Run it with Spark's jars on the class path.

import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.*;
import java.util.TimeZone;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.hive.common.type.HiveDecimal;
import org.apache.hadoop.hive.ql.exec.vector.*;
import org.apache.orc.*;

public class Generate {
  public static void main(String[] args) throws Exception {
    write("v11-los-angeles-hybrid.orc", OrcFile.Version.V_0_11, "PST", false, CompressionKind.ZLIB);
    write("v12-shanghai-proleptic.orc", OrcFile.Version.V_0_12, "Asia/Shanghai", true, CompressionKind.ZSTD);
  }

  static void write(String name, OrcFile.Version version, String zone, boolean proleptic, CompressionKind codec) throws Exception {
    TimeZone.setDefault(TimeZone.getTimeZone(zone));
    Configuration conf = new Configuration();
    TypeDescription schema = TypeDescription.fromString(
        "struct<n:bigint,s:string,d:decimal(12,3),dt:date,ts:timestamp,at:timestamp with local time zone>");
    try (Writer writer = OrcFile.createWriter(new Path(name), OrcFile.writerOptions(conf).setSchema(schema).version(version)
        .fileSystem(FileSystem.getLocal(conf).getRaw()).overwrite(true).compress(codec).rowIndexStride(1000)
        .bloomFilterColumns("n,s").setProlepticGregorian(proleptic))) {
      VectorizedRowBatch batch = schema.createRowBatch(3000);
      ((DateColumnVector) batch.cols[3]).changeCalendar(true, false);
      for (int i = 0; i < 3000; i++) {
        int group = i / 1000, k = i % 20;
        ((LongColumnVector) batch.cols[0]).vector[i] = i % 100 == 0 ? 1L << 40 : k * 7 % 20 * 3 + group - 30;
        ((BytesColumnVector) batch.cols[1]).setVal(i, (k + " ø is in group " + group).getBytes("UTF-8"));
        ((DecimalColumnVector) batch.cols[2]).set(i, HiveDecimal.create(BigDecimal.valueOf(k * 250 - 1000, 3)));
        batch.cols[2].noNulls = false;
        batch.cols[2].isNull[i] = i % 7 == 0;
        ((DateColumnVector) batch.cols[3]).vector[i] = LocalDate.of(1 + k * 110, 3, 1).toEpochDay();
        LocalDateTime time = LocalDateTime.of(1850 + k * 12, 1 + k % 12, 20, 12, 0, 0, k * 1000500);
        ((TimestampColumnVector) batch.cols[4]).set(i, Timestamp.valueOf(time));
        ((TimestampColumnVector) batch.cols[5]).set(i, Timestamp.from(time.toInstant(ZoneOffset.UTC)));
      }
      batch.size = 3000;
      writer.addRowBatch(batch);
    }
  }
}
