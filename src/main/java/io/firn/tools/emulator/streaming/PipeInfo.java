package io.firn.tools.emulator.streaming;

import java.time.Duration;
import java.util.Map;

/**
 * The undocumented answer without which Snowflake's high-performance SDK does not start. It names a
 * bucket for large flushes, which the emulator does not serve: only inline appends work.
 */
final class PipeInfo {
  private static final String BUCKET = "not-served.invalid";

  private PipeInfo() {}

  static Object answer() {
    Map<String, Object> stage =
        Map.of(
            "expiry_time_ms",
            System.currentTimeMillis() + Duration.ofHours(1).toMillis(),
            "location_type",
            "S3",
            "location",
            BUCKET + "/rows/",
            "bucket_name",
            BUCKET,
            "path_prefix",
            "rows/",
            "region",
            "nowhere",
            "use_s3_regional_url",
            false,
            "creds",
            Map.of("AWS_KEY_ID", "none", "AWS_SECRET_KEY", "none", "AWS_TOKEN", "none"));
    Map<String, Object> encryption =
        Map.of("pipe_key", new byte[32], "pipe_key_id", "0", "diversifier", "none");
    return Map.of("stage_location", stage, "encryption_info", encryption);
  }
}
