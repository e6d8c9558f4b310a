/** What both streaming services share: channels, their writers, and the commit of their rows. */
@NullMarked
package io.firn.tools.emulator.channel;

import org.jspecify.annotations.NullMarked;
