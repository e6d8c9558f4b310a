package io.firn.tools.emulator.streaming;

import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.firn.tools.emulator.channel.ChannelId;
import io.firn.tools.emulator.channel.ChannelRegistry;
import io.firn.tools.emulator.channel.ChannelWriter;
import io.firn.tools.emulator.channel.Committer;
import io.firn.tools.emulator.channel.StatusCode;
import io.firn.tools.emulator.http.Request;
import io.firn.tools.emulator.http.Response;
import io.firn.tools.emulator.store.CanonicalJson;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** Carries out each {@link Fault}. */
public final class Faults {
  private final AtomicLong strikes = new AtomicLong();
  final RequestFaults requests = new RequestFaults(strikes);
  final AtomicLong toSkip = new AtomicLong();

  private final ChannelRegistry registry;
  private final Committer committer;
  private final AccountFaults account;
  private final Runnable expireLogins;

  Faults(
      ChannelRegistry registry, Committer committer, AccountFaults account, Runnable expireLogins) {
    this.registry = registry;
    this.committer = committer;
    this.account = account;
    this.expireLogins = expireLogins;
  }

  /** How many requests and channels have been struck, so that a test can tell a fault happened. */
  public long strikes() {
    return strikes.get();
  }

  public synchronized void inject(Fault fault) throws SQLException, IOException {
    switch (fault.kind()) {
      case HTTP_ERROR, LOSE_REQUEST, LOSE_ANSWER, HANG -> requests.arm(fault);
      case HOLD_COMMITS -> committer.hold(true);
      case INVALIDATE, STEAL, FORGET -> strikeChannels(fault);
      case HIDE_CHANNELS -> registry.hide(true);
      case SKIP_ROWS -> toSkip.set(fault.times());
      case EXPIRE_LOGINS -> expireLogins.run();
      case REVOKE_KEY -> {
        account.revokeKeys(fault);
        expireLogins.run();
      }
      case REVOKE_GRANT -> account.revokeGrants(fault);
      case SUSPEND_WAREHOUSE -> account.suspendWarehouses(fault);
      case HEAL -> {
        account.restore();
        toSkip.set(0);
        committer.hold(false);
        registry.hide(false);
        requests.heal();
      }
    }
  }

  private void strikeChannels(Fault fault) throws SQLException, IOException {
    for (ChannelWriter writer : registry.writers()) {
      ChannelId id = writer.id;
      if (RequestFaults.contains(id.table() + " " + id.name(), fault)
          && registry.state(id).isPresent()) {
        switch (fault.kind()) {
          case STEAL -> registry.open(id, writer.role, null);
          case FORGET -> registry.drop(id);
          default -> writer.invalidate(StatusCode.ERR_CHANNEL_MUST_BE_REOPENED);
        }
        strikes.incrementAndGet();
      }
    }
  }

  /** Takes a fault as JSON, in which only the kind is required. GET tells the strikes. */
  Response control(Request request) throws SQLException, IOException {
    if (request.method().equals("GET")) {
      return Response.json(200, Map.of("strikes", strikes()));
    }
    // A web page can post to loopback too, but not with this type.
    if (!request.header("Content-Type").startsWith("application/json")) {
      return Response.text(415, "POST a fault as application/json.");
    }
    JsonNode given = request.json();
    if (!given.hasNonNull("kind")) {
      return Response.text(400, "Name the fault's kind.");
    }
    ObjectNode fault = CanonicalJson.MAPPER.valueToTree(Fault.HEAL);
    given.properties().stream()
        .filter(field -> !field.getValue().isNull())
        .forEach(field -> fault.set(field.getKey(), field.getValue()));
    try {
      inject(CanonicalJson.MAPPER.treeToValue(fault, Fault.class));
    } catch (JsonMappingException e) {
      return Response.text(400, e.getOriginalMessage());
    }
    return Response.json(200, fault);
  }
}
