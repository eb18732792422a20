#include "server/service/allowance.h"

#define LEAST_BYTES ((size_t)16 << 20)
#define GUESS_PER_FILE_BYTE 8
#define GROWTH 3
/* The readers hold the inflated text and the numbers to their limit each. */
#define LIMITS_AT_ONCE 2

static bool refuse(const txs_allowance *allowance, const char *file, GError **error)
{
    g_autofree char *allowed = g_format_size_full(allowance->limit, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *message = g_strdup_printf(
        "%s is too large to read in %s of memory, which is the most that this server gives one "
        "piece of work. Its administrator can raise --max-memory.",
        file != NULL ? file : "What was uploaded", allowed);
    txs_fail(error, TXS_ERROR_LIMIT, "%s", message);
    return txs_add_fault(error, (txs_place){.file = file}, "too_large", "%s", message);
}

bool txs_allowance_init(txs_allowance *allowance, size_t file_bytes, size_t limit, GError **error)
{
    /* Where memory is plentiful, a generous start spares most imports a second one. It is never
     * the whole, since only a second attempt tells a lack of memory from the other limits. */
    size_t guess = MAX(LEAST_BYTES + GUESS_PER_FILE_BYTE * file_bytes, limit / 16);
    size_t most = limit - (limit - MIN(file_bytes, limit)) / 8;
    *allowance = (txs_allowance){MIN(guess, most), file_bytes, limit, NULL};
    return file_bytes + LIMITS_AT_ONCE <= most || refuse(allowance, NULL, error);
}

void txs_allowance_clear(txs_allowance *allowance)
{
    g_clear_pointer(&allowance->refusal, g_free);
}

size_t txs_allowance_for_readers(const txs_allowance *allowance)
{
    return (allowance->bytes - allowance->file_bytes) / LIMITS_AT_ONCE;
}

bool txs_allowance_raise(txs_allowance *allowance, GError **failure)
{
    /* A refusal names its limit, so one that more memory left as it was is about something else. */
    if (!g_error_matches(*failure, TXS_ERROR, TXS_ERROR_LIMIT) ||
        g_strcmp0(allowance->refusal, (*failure)->message) == 0) {
        return false;
    }
    g_autoptr(GError) refusal = g_steal_pointer(failure);
    if (allowance->bytes == allowance->limit) {
        const txs_diagnostic *fault = txs_last_fault(refusal);
        return refuse(allowance, fault != NULL ? fault->file : NULL, failure);
    }
    g_free(allowance->refusal);
    allowance->refusal = g_strdup(refusal->message);
    allowance->bytes = MIN(GROWTH * allowance->bytes, allowance->limit);
    return true;
}
