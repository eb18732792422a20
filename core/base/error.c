#include "core/base/error.h"

typedef struct {
    GPtrArray *faults;
    size_t count;
} TxsErrorPrivate;

static void txs_error_private_init(TxsErrorPrivate *details)
{
    *details = (TxsErrorPrivate){0};
}

static void txs_error_private_copy(const TxsErrorPrivate *source, TxsErrorPrivate *copy)
{
    copy->faults = source->faults != NULL ? g_ptr_array_ref(source->faults) : NULL;
    copy->count = source->count;
}

static void txs_error_private_clear(TxsErrorPrivate *details)
{
    g_clear_pointer(&details->faults, g_ptr_array_unref);
}

G_DEFINE_EXTENDED_ERROR(TxsError, txs_error)

static void fault_free(void *data)
{
    txs_fault *fault = data;
    g_free(fault->code);
    g_free(fault->message);
    g_free(fault->field);
    g_free(fault->file);
    g_free(fault->column);
    g_strfreev(fault->choices);
    g_free(fault);
}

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
        details->faults = g_ptr_array_new_with_free_func(fault_free);
    }
    if (++details->count <= TXS_MAX_FAULTS) {
        txs_fault *fault = g_new(txs_fault, 1);
        *fault = (txs_fault){.code = g_strdup(code),
                             .message = g_steal_pointer(&message),
                             .field = g_strdup(place.field),
                             .file = g_strdup(place.file),
                             .row = place.row,
                             .column = g_strdup(place.column)};
        g_ptr_array_add(details->faults, fault);
    }
    return false;
}

void txs_error_offer(GError *error, const char *const *choices)
{
    const GPtrArray *faults = txs_error_faults(error);
    if (faults != NULL && faults->len == txs_error_fault_count(error)) {
        txs_fault *fault = faults->pdata[faults->len - 1];
        g_strfreev(fault->choices);
        fault->choices = g_strdupv((char **)choices);
    }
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
        txs_fault *fault = faults->pdata[i];
        g_autofree char *field = fault->field;
        fault->field = g_strjoin(".", parent, field, NULL);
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
