/* A backup is one SQLite file. Neither function overwrites anything, or leaves half a copy. */
#pragma once

#include "core/base/control.h"

/* Copies the database as it is at one moment. A daemon may be serving it. */
bool txs_backup_write(const char *folder, const char *backup, txs_control control, GError **error);

/* Checks a backup, and makes it the database of a folder that has none. */
bool txs_backup_restore(const char *backup, const char *folder, txs_control control,
                        GError **error);
