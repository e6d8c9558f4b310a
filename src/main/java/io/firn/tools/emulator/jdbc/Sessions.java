package io.firn.tools.emulator.jdbc;

import io.firn.tools.emulator.sql.Session;
import io.firn.tools.emulator.store.SqlError;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** The open sessions. Each has a token that lasts an hour, and a master token that renews it. */
public final class Sessions {
  static final Duration TOKEN_LIFE = Duration.ofHours(1);
  static final Duration MASTER_LIFE = Duration.ofHours(4);

  record Ticket(long id, Session session, String token, String masterToken, Instant issued) {}

  private final Map<String, Ticket> byToken = new ConcurrentHashMap<>();
  private final Map<String, Ticket> byMasterToken = new ConcurrentHashMap<>();
  private final Set<String> expired = ConcurrentHashMap.newKeySet();
  private final AtomicLong ids = new AtomicLong(System.currentTimeMillis());

  /** Lets every session's token run out. The driver renews it without telling its caller. */
  public void expire() {
    expired.addAll(byToken.keySet());
  }

  /** Ends every session, as four idle hours do. Clients have to log in again. */
  public void forget() {
    expire();
    byMasterToken.clear();
  }

  Ticket open(Session session) {
    byToken.values().stream().filter(ticket -> older(ticket, MASTER_LIFE)).forEach(this::close);
    return issue(ids.incrementAndGet(), session, UUID.randomUUID().toString());
  }

  /** Throws the SqlError that makes the driver renew its token, or give up. */
  Ticket find(String token) {
    Ticket ticket = byToken.get(token);
    if (ticket == null) {
      throw new SqlError(
          390111, "08001", "Session no longer exists.  New login required to access the service.");
    }
    if (expired.contains(token) || older(ticket, TOKEN_LIFE)) {
      throw new SqlError(390112, "08001", "Your session has expired. Please login again.");
    }
    return ticket;
  }

  Ticket renew(String masterToken) {
    Ticket old = byMasterToken.get(masterToken);
    if (old == null || older(old, MASTER_LIFE)) {
      throw new SqlError(
          390114, "08001", "Authentication token has expired.  The user must authenticate again.");
    }
    return issue(old.id(), old.session(), masterToken);
  }

  void close(Ticket ticket) {
    byToken.remove(ticket.token());
    expired.remove(ticket.token());
    byMasterToken.remove(ticket.masterToken(), ticket);
  }

  private Ticket issue(long id, Session session, String masterToken) {
    Ticket ticket =
        new Ticket(id, session, UUID.randomUUID().toString(), masterToken, Instant.now());
    byToken.put(ticket.token(), ticket);
    byMasterToken.put(masterToken, ticket);
    return ticket;
  }

  private static boolean older(Ticket ticket, Duration life) {
    return ticket.issued().plus(life).isBefore(Instant.now());
  }
}
