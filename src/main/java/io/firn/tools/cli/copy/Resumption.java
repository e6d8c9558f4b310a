package io.firn.tools.cli.copy;

import io.firn.common.Failure;
import io.firn.delivery.Channel;
import java.util.List;

/** Decides where a copy starts, and refuses a start that could repeat or mix up rows. */
final class Resumption {
  private Resumption() {}

  /**
   * The position in the channel's token, or the one given by hand if the token does not account for
   * the target's rows.
   *
   * @param channel just opened, so that no former writer can add to the count
   * @param after the values of {@code --after}
   */
  static Position find(Keyset source, TargetTable target, Channel channel, List<String> after) {
    Position start = new Position(source.table.toString(), source.names(), List.of(), 0);
    String token = channel.opened().token();
    Position stored = token == null ? start : own(token, start, target);
    long held = target.count();
    if (held <= stored.rows()) {
      if (token == null && !after.isEmpty()) {
        throw Failure.fatal(target.name + " is empty. Leave out --after to copy every row.");
      }
      return stored;
    } else if (after.size() == start.cursor().size()) {
      return start.movedTo(after, held);
    }
    throw Failure.fatal(
        "%s has %d rows, but %s, so copying could repeat rows. If they are the first rows of %s, continue from the last of them with --after %s. Otherwise choose another --to, or start again after DROP TABLE %s."
            .formatted(
                target.name,
                held,
                token == null
                    ? "no token of firn copy on this service (Snowflake drops one after 30 idle days)"
                    : "its token on this service accounts for only " + stored.rows(),
                start.source(),
                String.join(" --after ", start.cursor().stream().map(c -> "<" + c + ">").toList()),
                target.sql()));
  }

  private static Position own(String token, Position start, TargetTable target) {
    String remedy = "choose another --to, or start again after DROP TABLE " + target.sql() + ".";
    Position stored =
        Position.parse(token)
            .orElseThrow(
                () ->
                    Failure.fatal(
                        "The token of %s is not one that firn copy writes: %s"
                            .formatted(target.name, remedy)));
    if (!stored.source().equals(start.source())
        || !String.join(",", stored.cursor()).equalsIgnoreCase(String.join(",", start.cursor()))) {
      throw Failure.fatal(
          "%s is a copy made with --table %s --cursor %s. Give those, %s"
              .formatted(target.name, stored.source(), String.join(",", stored.cursor()), remedy));
    }
    return stored;
  }
}
