package io.firn.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.common.Failure;
import io.firn.common.SettingsReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.config.provider.FileConfigProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClientConfigsTest {
  private static final String JAAS = "sasl.jaas.config";
  private static final String WORKER =
      "bootstrap.servers=kafka:9092 sasl.jaas.config=top consumer.sasl.jaas.config=reader"
          + " producer.sasl.jaas.config=writer admin.sasl.jaas.config=creator";
  private static final String CLI = "org.apache.kafka.connect.cli.";

  @TempDir Path folder;

  /**
   * The logins are those of the journal's producer, admin and consumer, and of the topics' admin.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        WORKER + " | name=sink | writer creator reader reader",
        WORKER + " | producer.override.sasl.jaas.config=own | own creator reader reader",
        WORKER + " | consumer.override.sasl.jaas.config=own | own own own own",
        WORKER
            + " | consumer.override.sasl.jaas.config=own firn.kafka.sasl.jaas.config=f | f f f f",
        WORKER + " | firn.kafka.bootstrap.servers=elsewhere:9092 | null null null null",
        WORKER + " | producer.override.bootstrap.servers=dead:9092 | reader creator reader reader",
        "sasl.jaas.config=top consumer.sasl.jaas.config=r | name=sink | r r r r",
        "sasl.jaas.config=top | name=sink | null null null null",
      })
  void eachClientGetsTheLoginMeantForItAndNeverTheWorkersOwn(
      String worker, String connector, String logins) {
    assertThat(clients(configs(worker, connector)))
        .extracting(client -> String.valueOf(client.get(JAAS)))
        .containsExactly(logins.split(" ", -1));
  }

  @Test
  void allClientsGoToTheClusterThatTheTaskReads() {
    String overrides =
        "consumer.override.bootstrap.servers=source:1 producer.override.bootstrap.servers=dead:1";
    assertThat(clients(configs(WORKER, overrides)))
        .allSatisfy(client -> assertThat(client).containsEntry("bootstrap.servers", "source:1"));
  }

  @Test
  void ownBrokersInheritNoSecretButStillFollowTheTasksConsumer() {
    ClientConfigs configs =
        configs(
            WORKER + " consumer.ssl.key.password=x consumer.isolation.level=read_committed",
            "firn.kafka.bootstrap.servers=b:1 consumer.override.group.id=mine");
    assertThat(clients(configs))
        .allSatisfy(client -> assertThat(client).doesNotContainKey("ssl.key.password"));
    assertThat(configs.sinkIsolation()).isEqualTo(IsolationLevel.READ_COMMITTED);
    assertThat(configs.sinkGroup()).isEqualTo("mine");
    assertThat(configs(WORKER, "topics=a").sinkGroup()).isEqualTo("connect-sink");
  }

  @Test
  void whatWasChosenForOtherTopicsIsLeftOut() {
    ClientConfigs configs =
        configs(
            "producer.acks=1 producer.linger.ms=500 producer.compression.type=lz4"
                + " producer.transactional.id=t producer.interceptor.classes=Spy"
                + " producer.request.timeout.ms=60000 producer.delivery.timeout.ms=2147483647"
                + " consumer.interceptor.classes=Spy consumer.fetch.min.bytes=65536"
                + " consumer.group.protocol=consumer consumer.login.module.option=kept",
            "consumer.override.group.id=g consumer.override.group.instance.id=i");
    assertThat(configs.producer())
        .containsAllEntriesOf(Map.of("acks", "all", "linger.ms", 0, "compression.type", "none"))
        .doesNotContainKeys("transactional.id", "interceptor.classes");
    assertThat(new ProducerConfig(configs.producer()).getInt("delivery.timeout.ms"))
        .isEqualTo(60000);
    assertThat(configs.groupMember())
        .containsEntry("group.id", "firn-alerts-sink")
        .containsEntry("group.protocol", "classic")
        .containsEntry("fetch.min.bytes", 1)
        .containsEntry("allow.auto.create.topics", false)
        .containsEntry("login.module.option", "kept")
        .doesNotContainKeys("group.instance.id", "interceptor.classes");
    assertThat(configs.reader(IsolationLevel.READ_COMMITTED)).doesNotContainKey("group.id");
  }

  @ParameterizedTest
  @CsvSource({
    "All,''",
    "None,firn.kafka.bootstrap.servers firn.kafka.sasl.jaas.config",
    "Principal,firn.kafka.bootstrap.servers",
    "org.apache.kafka.connect.connector.policy.PrincipalConnectorClientConfigOverridePolicy,firn.kafka.bootstrap.servers",
  })
  void theWorkersOverridePolicyGovernsFirnsOwnSettings(String policy, String refused) {
    Map<String, String> problems =
        configs(
                "connector.client.config.override.policy=" + policy,
                "firn.kafka.bootstrap.servers=b:1 firn.kafka.sasl.jaas.config=hunter2")
            .problems();
    assertThat(String.join(" ", problems.keySet())).isEqualTo(refused);
    assertThat(problems.toString()).doesNotContain("hunter2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ConnectDistributed %s", "ConnectStandalone %s a sink.properties b.json"})
  void theWorkersFileIsFoundAndItsSecretsAreResolved(String command) throws Exception {
    Path secrets = Files.writeString(folder.resolve("secrets"), "password=hunter2");
    Files.writeString(folder.resolve("my"), "bootstrap.servers=wrong:1");
    Path file =
        Files.write(
            folder.resolve("my  own worker.properties"),
            List.of(
                "bootstrap.servers=kafka:9092",
                "config.providers=file",
                "config.providers.file.class=" + FileConfigProvider.class.getName(),
                "consumer.sasl.jaas.config=is ${file:" + secrets + ":password};"));
    WorkerProperties worker = WorkerProperties.ofCommand(CLI + command.formatted(file));
    assertThat(new ClientConfigs(settings("topics=a"), worker).groupMember())
        .containsEntry("bootstrap.servers", "kafka:9092")
        .containsEntry(JAAS, "is hunter2;");
  }

  @Test
  void withNoWorkersFileTheBrokersMustBeNamed() throws Exception {
    Path file = Files.writeString(folder.resolve("other.properties"), "bootstrap.servers=a:1");
    assertThat(WorkerProperties.ofCommand("com.example.ManagedWorker " + file)).isNull();
    assertThat(WorkerProperties.ofCommand(CLI + "ConnectDistributed " + file + ".gone")).isNull();
    assertThat(KafkaClients.problems(settings("topics=a")))
        .containsOnlyKeys(KafkaSettings.BOOTSTRAP);
    assertThat(KafkaClients.problems(settings("firn.kafka.bootstrap.servers=b:1"))).isEmpty();
    try (var journal = new KafkaClients(settings("topics=a")).journal()) {
      assertThatThrownBy(journal::open).hasMessageContaining(KafkaSettings.BOOTSTRAP);
    }
  }

  @Test
  void aLoginThatCannotBeParsedIsNotQuoted() {
    KafkaSettings settings =
        settings(
            "firn.kafka.bootstrap.servers=127.0.0.1:1 firn.kafka.security.protocol=SASL_PLAINTEXT"
                + " firn.kafka.sasl.mechanism=PLAIN firn.kafka.sasl.jaas.config=Module\trequired\thunter2");
    try (var journal = new KafkaClients(settings).journal()) {
      assertThatThrownBy(journal::open)
          .isInstanceOfSatisfying(
              Failure.class, e -> assertThat(e.kind()).isEqualTo(Failure.Kind.FATAL))
          .hasMessageContaining("semicolon")
          .hasMessageNotContaining("hunter2")
          .hasNoCause();
    }
  }

  @Test
  void everyConnectorsNameGivesALegalJournalOfItsOwn() {
    List<String> names =
        List.of("a-b", "a b", "a/b", "aéb", "a-", "x".repeat(300), "x".repeat(300) + "y");
    List<String> journals =
        names.stream()
            .map(
                name -> new KafkaSettings(new SettingsReader(Map.of("name", name)), true).journal())
            .toList();
    assertThat(journals)
        .startsWith("firn-alerts-a-b")
        .doesNotHaveDuplicates()
        .allMatch(name -> name.matches("[a-zA-Z0-9._-]{1,248}[a-zA-Z0-9]"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "topics=a,b firn.alerts.topic=b | firn.alerts.topic | a topic of its own",
        "errors.deadletterqueue.topic.name=firn-alerts-sink | firn.alerts.topic | a topic of its own",
        "topics.regex=.* | firn.alerts.topic | (?!firn-alerts-)",
        "topics.regex=log.* firn.alerts.topic=log-journal | firn.alerts.topic | (?!log-journal$)",
        "firn.alerts.topic=a/b | firn.alerts.topic | letters, digits",
        "firn.alerts.partitions=0 | firn.alerts.partitions | at least 1",
        "firn.kafka.acks=1 | firn.kafka.acks | Remove this",
        "firn.kafka.group.id=g | firn.kafka.group.id | Remove this",
      })
  void aBadSettingIsRefusedWithTheRemedy(String connector, String key, String remedy) {
    SettingsReader reader = new SettingsReader(pairs("name=sink " + connector));
    var unused = new KafkaSettings(reader, true);
    assertThat(reader.problems()).containsOnlyKeys(key);
    assertThat(reader.problems().get(key)).contains(remedy);
  }

  @Test
  void aPatternMayMatchAnythingWithoutRulesOrWithTheRemedy() {
    SettingsReader.read(pairs("topics.regex=.*"), reader -> new KafkaSettings(reader, false));
    assertThat(settings("topics.regex=(?!firn-alerts-).*").regex().matcher("orders").matches())
        .isTrue();
  }

  private static List<Map<String, Object>> clients(ClientConfigs configs) {
    return List.of(
        configs.producer(), configs.journalAdmin(), configs.groupMember(), configs.sourceAdmin());
  }

  private static ClientConfigs configs(String worker, String connector) {
    return new ClientConfigs(settings(connector), new WorkerProperties(pairs(worker)));
  }

  static KafkaSettings settings(String connector) {
    return SettingsReader.read(
        pairs("name=sink " + connector), reader -> new KafkaSettings(reader, true));
  }

  private static Map<String, String> pairs(String text) {
    Map<String, String> pairs = new HashMap<>();
    for (String pair : text.strip().split(" ", -1)) {
      String[] parts = pair.split("=", 2);
      pairs.put(parts[0], parts[1]);
    }
    return pairs;
  }
}
