package dev.millrace.bigquery.pipeline;

import dev.millrace.bigquery.commit.LedgerStore;
import dev.millrace.bigquery.commit.Names;
import dev.millrace.bigquery.commit.SharedLedger;
import dev.millrace.bigquery.commit.Warehouse;
import dev.millrace.bigquery.commit.Writer;
import dev.millrace.bigquery.config.SinkConfig;
import dev.millrace.bigquery.write.BigQueryApi;
import dev.millrace.bigquery.write.Buckets;
import dev.millrace.bigquery.write.GcsLedgerStore;
import dev.millrace.bigquery.write.GcsStaging;
import dev.millrace.bigquery.write.LoadJobs;
import dev.millrace.bigquery.write.PendingStreams;
import dev.millrace.bigquery.write.Retrier;
import dev.millrace.bigquery.write.StreamServices;
import dev.millrace.bigquery.write.Tables;
import dev.millrace.bigquery.write.WriteApi;
import dev.millrace.common.Environment;
import dev.millrace.common.GoogleAccess;
import java.security.SecureRandom;
import java.time.Clock;
import java.time.Duration;

/** A connector's clients, joined up. Making them sends no request to BigQuery or Cloud Storage. */
record Services(
    Retrier retrier,
    Tables tables,
    LedgerStore ledger,
    GcsStaging staging,
    Warehouse warehouse,
    StreamServices streaming,
    Names names)
    implements AutoCloseable {

  static Services of(SinkConfig config, Environment environment, Clock clock) {
    GoogleAccess access = new GoogleAccess(config.gcp(), environment);
    Retrier retrier = new Retrier();
    Names names = new Names(clock, new SecureRandom());
    Buckets buckets = new Buckets(access.storage(), retrier);
    GcsStaging staging =
        new GcsStaging(buckets, config.writerLocation(), config.errorLogLocation());
    BigQueryApi api = new BigQueryApi(access);
    Tables tables = new Tables(api, retrier);
    return new Services(
        retrier,
        tables,
        new GcsLedgerStore(buckets, config.writerLocation()),
        staging,
        new LoadJobs(api, tables, staging, retrier, names, access.projectId()),
        new StreamServices(new WriteApi(access), tables, retrier, clock),
        names);
  }

  /** Reads the ledger, or creates it. */
  Writer openWriter(Duration interval) {
    return new Writer(
        SharedLedger.open(ledger, names),
        staging,
        warehouse,
        new PendingStreams(streaming),
        names,
        interval,
        retrier.counts());
  }

  @Override
  public void close() {
    streaming.api().close();
  }
}
