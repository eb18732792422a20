#include "core/base/error.h"

typedef struct {
    GPtrArray *faults;
    size_t count;
} TxsErrorPrivate;

static void txs_error_private_init(TxsErrorPrivate *details)
{
    *details = (TxsErrorPrivate){0};
}

/* A copy has its own faults, since it may go to another thread. */
static void txs_error_private_copy(const TxsErrorPrivate *source, TxsErrorPrivate *copy)
{
    *copy = (TxsErrorPrivate){source->faults != NULL ? txs_diagnostics_new() : NULL, source->count};
    for (size_t i = 0; source->faults != NULL && i < source->faults->len; i++) {
        const txs_diagnostic *fault = source->faults->pdata[i];
        txs_place place = {fault->field, fault->file, fault->row, fault->column};
        txs_recommend_as(txs_diagnostics_append(copy->faults, fault->severity, place, fault->code,
                                                fault->message),
                         fault);
    }
}

static void txs_error_private_clear(TxsErrorPrivate *details)
{
    g_clear_pointer(&details->faults, g_ptr_array_unref);
}

G_DEFINE_EXTENDED_ERROR(TxsError, txs_error)

bool txs_fail(GError **error, txs_error_code code, const char *format, ...)
{
    if (*error == NULL) {
        va_list arguments;
        va_start(arguments, format);
        *error = g_error_new_valist(TXS_ERROR, (int)code, format, arguments);
        va_end(arguments);
    }
    return false;
}

bool txs_add_fault(GError **error, txs_place place, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    txs_fail(error, TXS_ERROR_INVALID, "%s", message);
    if ((*error)->domain != TXS_ERROR) {
        return false;
    }
    TxsErrorPrivate *details = txs_error_get_private(*error);
    if (details->faults == NULL) {
        details->faults = txs_diagnostics_new();
    }
    if (++details->count <= TXS_MAX_FAULTS) {
        txs_diagnostics_append(details->faults, TXS_BLOCKER, place, code, message);
    }
    return false;
}

txs_diagnostic *txs_last_fault(GError *error)
{
    const GPtrArray *faults = txs_error_faults(error);
    return faults != NULL && faults->len == txs_error_fault_count(error)
               ? faults->pdata[faults->len - 1]
               : NULL;
}

void txs_error_offer(GError *error, const char *const *choices)
{
    txs_diagnostic *fault = txs_last_fault(error);
    for (; fault != NULL && *choices != NULL; choices++) {
        txs_recommend(fault, fault->field,
                      g_variant_new_take_string(g_utf8_make_valid(*choices, -1)));
    }
}

bool txs_obey_findings(const GPtrArray *findings, txs_severity refused, GPtrArray *notices,
                       GError **error)
{
    for (size_t i = 0; i < findings->len; i++) {
        const txs_diagnostic *found = findings->pdata[i];
        if (found->severity >= refused) {
            /* The one finding that can be a warning too has another code as a refusal. */
            const char *code =
                g_str_equal(found->code, "few_exposed") ? "too_few_exposed" : found->code;
            txs_add_fault(error, TXS_FIELD(found->field), code, "%s", found->message);
            txs_recommend_as(txs_last_fault(*error), found);
        }
    }
    if (*error == NULL) {
        txs_diagnostics_extend(notices, findings, TXS_WARNING);
    }
    return *error == NULL;
}

const GPtrArray *txs_error_faults(const GError *error)
{
    return error->domain == TXS_ERROR ? txs_error_get_private(error)->faults : NULL;
}

size_t txs_error_fault_count(const GError *error)
{
    return error->domain == TXS_ERROR ? txs_error_get_private(error)->count : 0;
}

void txs_error_nest_fields(GError *error, const char *parent)
{
    const GPtrArray *faults = txs_error_faults(error);
    for (size_t i = 0; faults != NULL && i < faults->len; i++) {
        txs_diagnostic *fault = faults->pdata[i];
        g_autofree char *field = fault->field;
        fault->field = g_strjoin(".", parent, field, NULL);
        for (size_t k = 0; k < fault->remedies->len; k++) {
            txs_remedy *remedy = &g_array_index(fault->remedies, txs_remedy, k);
            g_autofree char *own = remedy->field;
            remedy->field = g_strjoin(".", parent, own, NULL);
        }
    }
}

bool txs_take_refusal(GError **error, char **reason)
{
    if (!g_error_matches(*error, TXS_ERROR, TXS_ERROR_INVALID)) {
        return false;
    }
    g_free(*reason);
    *reason = g_strdup((*error)->message);
    g_clear_error(error);
    return true;
}
