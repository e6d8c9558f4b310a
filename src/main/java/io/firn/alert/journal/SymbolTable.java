package io.firn.alert.journal;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * Lets a snapshot store a value that many matches share only once. Each use is a number, and the
 * first use is followed by the value. One table serves one writing or one reading.
 */
public final class SymbolTable<T> {
  private final BiConsumer<T, Encoder> writeValue;
  private final Function<Decoder, T> readValue;
  private final IdentityHashMap<T, Integer> written = new IdentityHashMap<>();
  private final List<T> read = new ArrayList<>();

  public SymbolTable(BiConsumer<T, Encoder> writeValue, Function<Decoder, T> readValue) {
    this.writeValue = writeValue;
    this.readValue = readValue;
  }

  public void write(Encoder out, T value) {
    Integer known = written.get(value);
    out.number(known == null ? written.size() : known);
    if (known == null) {
      written.put(value, written.size());
      writeValue.accept(value, out);
    }
  }

  public T read(Decoder in) {
    int index = in.integer();
    if (index == read.size()) {
      read.add(readValue.apply(in));
    }
    return read.get(index);
  }
}
