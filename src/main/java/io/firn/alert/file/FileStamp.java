package io.firn.alert.file;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import org.jspecify.annotations.Nullable;

/**
 * What shows that a file has changed, short of reading it.
 *
 * @param identity the inode, which changes when a new file is renamed or linked into place
 */
record FileStamp(@Nullable Object identity, long size, FileTime modified, boolean readable) {
  private static final FileStamp MISSING = new FileStamp(null, -1, FileTime.fromMillis(0), false);

  static FileStamp of(Path file) {
    try {
      BasicFileAttributes found = Files.readAttributes(file, BasicFileAttributes.class);
      return new FileStamp(
          found.fileKey(), found.size(), found.lastModifiedTime(), Files.isReadable(file));
    } catch (IOException e) {
      return MISSING;
    }
  }
}
