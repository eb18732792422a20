#include "core/import/upload.h"

size_t txs_max_count(const txs_read_options *options, size_t most, size_t bytes_each)
{
    return options->memory_limit > 0 ? MIN(options->memory_limit / bytes_each, most) : most;
}

size_t txs_max_file_bytes(const txs_read_options *options)
{
    return txs_max_count(options, TXS_MAX_FILE_BYTES, TXS_BYTES_PER_TEXT_BYTE);
}

size_t txs_max_entries(const txs_read_options *options)
{
    return txs_max_count(options, TXS_MAX_ENTRIES, TXS_BYTES_PER_ENTRY);
}

size_t txs_max_side(const txs_read_options *options)
{
    const size_t always_allowed = 1000;
    size_t most = txs_max_count(options, TXS_MAX_SIDE, TXS_BYTES_PER_ID);
    return MAX(most, always_allowed);
}

bool txs_fail_limit(GError **error, const char *file, size_t limit, const char *things)
{
    g_autofree char *message =
        g_strdup_printf("%s has more than %zu %s, which is the limit.", file, limit, things);
    txs_fail(error, TXS_ERROR_LIMIT, "%s", message);
    return txs_add_fault(error, (txs_place){.file = file}, "too_large", "%s", message);
}

bool txs_fail_damaged(GError **error, const char *file, const char *reason)
{
    g_autofree char *valid = g_utf8_make_valid(reason != NULL ? reason : "no cause is known", -1);
    return txs_add_fault(error, (txs_place){.file = file}, "damaged_file",
                         "%s is damaged or cut short (%s). Export and upload it again.", file,
                         valid);
}

bool txs_ask_for_encoding(const txs_upload *upload, const char *encoding, GError **error)
{
    g_autofree char *field = g_strjoin(".", "encoding", upload->field, NULL);
    txs_add_fault(error, (txs_place){.field = field, .file = upload->name}, "encoding",
                  "%s is not text in the encoding %s. Choose the one that it was saved in, or "
                  "save it as UTF-8.",
                  upload->name, encoding);
    txs_error_offer(*error, (const char *const[]){"UTF-8", "windows-1252", "UTF-16", NULL});
    return false;
}

bool txs_ask_for_sheet(const txs_upload *upload, const char *code, const char *problem,
                       GPtrArray *choices, GError **error)
{
    g_autofree char *field =
        upload->field != NULL ? g_strconcat("sheets.", upload->field, NULL) : g_strdup("sheet");
    g_autofree char *names = txs_name_examples(choices);
    txs_add_fault(error, (txs_place){.field = field, .file = upload->name}, code,
                  "%s %s. Choose one of: %s.", upload->name, problem, names);
    txs_offer_names(*error, choices);
    return false;
}
