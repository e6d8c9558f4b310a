package io.firn.tools.emulator.streaming;

import io.firn.tools.emulator.access.Access;
import io.firn.tools.emulator.access.Logins;
import io.firn.tools.emulator.access.Securable;
import io.firn.tools.emulator.access.Securable.Kind;
import io.firn.tools.emulator.store.Store;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Takes keys, grants and warehouses away as an administrator could, and gives them back. */
final class AccountFaults {
  private final Store store;
  private final Map<String, Securable> originals = new HashMap<>();

  AccountFaults(Store store) {
    this.store = store;
  }

  void revokeKeys(Fault fault) throws SQLException, IOException {
    Map<String, String> none = new HashMap<>();
    Logins.KEY_SLOTS.forEach(slot -> none.put(slot, ""));
    change(Kind.USER, fault, user -> user.with(none));
  }

  void revokeGrants(Fault fault) throws SQLException, IOException {
    change(
        Kind.TABLE,
        fault,
        table ->
            new Securable(
                Kind.TABLE,
                table.name(),
                Access.ADMIN,
                table.createdMillis(),
                table.properties(),
                Set.of()));
  }

  void suspendWarehouses(Fault fault) throws SQLException, IOException {
    Map<String, String> off = Map.of("STATE", "", "AUTO_RESUME", "FALSE");
    change(Kind.WAREHOUSE, fault, warehouse -> warehouse.with(off));
  }

  void restore() throws SQLException, IOException {
    store.write(
        transaction -> {
          for (Securable original : originals.values()) {
            if (store.get(Securable.class, original.key()).isPresent()) {
              transaction.put(original.key(), original);
            }
          }
          return originals;
        });
    originals.clear();
  }

  private void change(Kind kind, Fault fault, UnaryOperator<Securable> change)
      throws SQLException, IOException {
    store.write(
        transaction -> {
          for (Securable object : store.all(Securable.class)) {
            if (object.kind() == kind && RequestFaults.contains(object.name().toString(), fault)) {
              originals.putIfAbsent(object.key(), object);
              transaction.put(object.key(), change.apply(object));
            }
          }
          return originals;
        });
  }
}
