package dev.millrace.sandbox;

import dev.millrace.sandbox.cluster.SandboxOptions;
import java.nio.file.Path;

/** The pipeline on one worker of the newest Kafka. */
class NewestKafkaIT extends InstalledPipeline {
  @Override
  SandboxOptions options() {
    return new SandboxOptions(Path.of("target/newest-kafka-it"))
        .kafkaVersion(SandboxOptions.NEWEST_KAFKA);
  }
}
