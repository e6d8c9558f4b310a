package io.firn.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.EncoderFactory;

/** The two calls of a schema registry that Confluent's converter needs, behind basic auth. */
public final class SchemaRegistry implements AutoCloseable {
  private static final String LOGIN = "connect:letmein";
  private static final ObjectMapper JSON = new ObjectMapper();

  /** A schema's id and version are both its index. */
  private final List<Schema> schemas =
      new CopyOnWriteArrayList<>(List.of(Schema.create(Schema.Type.NULL)));

  private final HttpServer server;

  public SchemaRegistry() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/schemas/ids/", call -> answer(call, Integer.parseInt(lastSegment(call))));
    server.createContext("/subjects/", call -> answer(call, idOfPosted(call)));
    server.start();
  }

  public Map<String, String> converterSettings() {
    return Map.of(
        "value.converter",
        "io.confluent.connect.avro.AvroConverter",
        "value.converter.schema.registry.url",
        "http://127.0.0.1:" + server.getAddress().getPort(),
        "value.converter.basic.auth.credentials.source",
        "USER_INFO",
        "value.converter.basic.auth.user.info",
        LOGIN);
  }

  /** Registers the record's schema, and frames the record as Confluent's serializer does. */
  public byte[] serialize(GenericRecord record) throws IOException {
    if (!schemas.contains(record.getSchema())) {
      schemas.add(record.getSchema());
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.write(ByteBuffer.allocate(5).putInt(1, schemas.indexOf(record.getSchema())).array());
    new GenericDatumWriter<>(record.getSchema())
        .write(record, EncoderFactory.get().directBinaryEncoder(bytes, null));
    return bytes.toByteArray();
  }

  private int idOfPosted(HttpExchange call) throws IOException {
    String posted = JSON.readTree(call.getRequestBody()).get("schema").asText();
    return schemas.indexOf(new Schema.Parser().parse(posted));
  }

  private void answer(HttpExchange call, int id) throws IOException {
    try (call) {
      String expected = "Basic " + Base64.getEncoder().encodeToString(LOGIN.getBytes(UTF_8));
      if (!expected.equals(call.getRequestHeaders().getFirst("Authorization"))) {
        call.sendResponseHeaders(401, -1);
        return;
      }
      String schema = schemas.get(id).toString();
      byte[] body =
          JSON.writeValueAsBytes(
              Map.of("subject", lastSegment(call), "id", id, "version", id, "schema", schema));
      call.sendResponseHeaders(200, body.length);
      call.getResponseBody().write(body);
    }
  }

  private static String lastSegment(HttpExchange call) {
    String path = call.getRequestURI().getPath();
    return path.substring(path.lastIndexOf('/') + 1);
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
