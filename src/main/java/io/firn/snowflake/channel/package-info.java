/** What both streaming services share: channel names, their owners and token migration. */
@NullMarked
package io.firn.snowflake.channel;

import org.jspecify.annotations.NullMarked;
