#include "server/service/allowance.h"

#define LEAST_BYTES ((size_t)16 << 20)
#define GUESS_PER_FILE_BYTE 8
#define GROWTH 3
/* The readers hold the inflated text and the numbers to their limit each. */
#define LIMITS_AT_ONCE 2

bool txs_allowance_init(txs_allowance *allowance, size_t file_bytes, size_t limit, GError **error)
{
    /* Where memory is plentiful, a generous start spares most imports a second one. */
    size_t guess = MAX(LEAST_BYTES + GUESS_PER_FILE_BYTE * file_bytes, limit / 16);
    *allowance = (txs_allowance){MIN(guess, limit), file_bytes, limit, NULL};
    if (file_bytes + LIMITS_AT_ONCE <= limit) {
        return true;
    }
    g_autofree char *needed = g_format_size(file_bytes);
    g_autofree char *allowed = g_format_size(limit);
    return txs_fail(error, TXS_ERROR_LIMIT,
                    "Reading %s of uploads needs more than the server's %s of memory.", needed,
                    allowed);
}

void txs_allowance_clear(txs_allowance *allowance)
{
    g_clear_pointer(&allowance->refusal, g_free);
}

size_t txs_allowance_for_readers(const txs_allowance *allowance)
{
    return (allowance->bytes - allowance->file_bytes) / LIMITS_AT_ONCE;
}

bool txs_allowance_raise(txs_allowance *allowance, const GError *failure)
{
    /* A refusal names its limit, so one that more memory left as it was is about something else. */
    if (!g_error_matches(failure, TXS_ERROR, TXS_ERROR_LIMIT) ||
        allowance->bytes == allowance->limit ||
        g_strcmp0(allowance->refusal, failure->message) == 0) {
        return false;
    }
    g_free(allowance->refusal);
    allowance->refusal = g_strdup(failure->message);
    allowance->bytes = MIN(GROWTH * allowance->bytes, allowance->limit);
    return true;
}
