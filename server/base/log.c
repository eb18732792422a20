#include "server/base/log.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

void txs_log(const char *event, json_t *fields)
{
    struct timespec now;
    struct tm parts;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    g_autoptr(json_t) line =
        json_pack("{s:o, s:s}", "time", json_sprintf("%s.%03ldZ", seconds, now.tv_nsec / 1000000),
                  "event", event);
    json_object_update_new(line, fields);
    char *text = json_dumps(line, JSON_COMPACT | JSON_REAL_PRECISION(6));
    /* In one write, which a newer fprintf does not make: other output may go to the same file. */
    size_t length = strlen(text);
    text[length] = '\n';
    fwrite(text, 1, length + 1, stderr);
    free(text);
}

static void log_message(const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *message,
                        void *data G_GNUC_UNUSED)
{
    if ((level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO)) == 0) {
        g_autofree char *valid = g_utf8_make_valid(message, -1);
        txs_log((level & G_LOG_LEVEL_MESSAGE) != 0 ? "note" : "warning",
                json_pack("{s:s}", "message", g_strchomp(valid)));
    }
}

void txs_log_capture_glib(void)
{
    g_log_set_default_handler(log_message, NULL);
}
