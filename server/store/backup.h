/* A backup is one SQLite file. No function leaves half a copy, or overwrites a file that a user
 * named. */
#pragma once

#include "core/base/control.h"

/* Copies the database as it is at one moment. A daemon may be serving it. */
bool txs_backup_write(const char *folder, const char *backup, txs_control control, GError **error);

/* Copies a database of an older format, within its folder. */
bool txs_backup_before_upgrade(const char *folder, int format, GError **error);

/* Checks a backup, and makes it the database of a folder that has none. */
bool txs_backup_restore(const char *backup, const char *folder, txs_control control,
                        GError **error);
