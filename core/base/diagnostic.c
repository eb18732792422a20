#include "core/base/diagnostic.h"

#include <string.h>

enum {
    MAX_EXAMPLES = 10
};

static void remedy_clear(void *data)
{
    txs_remedy *remedy = data;
    g_free(remedy->field);
    g_variant_unref(remedy->value);
}

static void diagnostic_free(void *data)
{
    txs_diagnostic *diagnostic = data;
    g_free(diagnostic->code);
    g_free(diagnostic->message);
    g_free(diagnostic->field);
    g_free(diagnostic->file);
    g_free(diagnostic->column);
    g_array_unref(diagnostic->remedies);
    g_free(diagnostic);
}

GPtrArray *txs_diagnostics_new(void)
{
    return g_ptr_array_new_with_free_func(diagnostic_free);
}

txs_diagnostic *txs_diagnostics_append(GPtrArray *list, txs_severity severity, txs_place place,
                                       const char *code, const char *message)
{
    txs_diagnostic *added = g_new(txs_diagnostic, 1);
    *added = (txs_diagnostic){.code = g_strdup(code),
                              .severity = severity,
                              .message = g_strdup(message),
                              .field = g_strdup(place.field),
                              .file = g_strdup(place.file),
                              .row = place.row,
                              .column = g_strdup(place.column),
                              .remedies = g_array_new(FALSE, FALSE, sizeof(txs_remedy))};
    g_array_set_clear_func(added->remedies, remedy_clear);
    g_ptr_array_add(list, added);
    return added;
}

txs_diagnostic *txs_diagnose(GPtrArray *list, txs_severity severity, txs_place place,
                             const char *code, const char *format, ...)
{
    if (list == NULL) {
        return NULL;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < list->len; i++) {
        const txs_diagnostic *earlier = list->pdata[i];
        if (strcmp(earlier->message, message) == 0 && g_strcmp0(earlier->file, place.file) == 0) {
            return NULL;
        }
    }
    return txs_diagnostics_append(list, severity, place, code, message);
}

void txs_diagnose_names(GPtrArray *list, txs_severity severity, const char *code,
                        const GPtrArray *names, const char *lead)
{
    if (names->len > 0) {
        g_autofree char *some = txs_list_examples((const char *const *)names->pdata, names->len);
        txs_diagnose(list, severity, TXS_NOWHERE, code, "%s (%u): %s.", lead, names->len, some);
    }
}

void txs_diagnostics_extend(GPtrArray *list, const GPtrArray *from, txs_severity most)
{
    for (size_t i = 0; i < from->len; i++) {
        const txs_diagnostic *own = from->pdata[i];
        txs_place place = {own->field, own->file, own->row, own->column};
        txs_recommend_as(
            txs_diagnose(list, MIN(own->severity, most), place, own->code, "%s", own->message),
            own);
    }
}

void txs_recommend(txs_diagnostic *diagnostic, const char *field, GVariant *value)
{
    g_autoptr(GVariant) held = g_variant_ref_sink(value);
    if (diagnostic != NULL) {
        txs_remedy remedy = {g_strdup(field), g_steal_pointer(&held)};
        g_array_append_val(diagnostic->remedies, remedy);
    }
}

void txs_recommend_as(txs_diagnostic *diagnostic, const txs_diagnostic *other)
{
    for (size_t k = 0; k < other->remedies->len; k++) {
        const txs_remedy *remedy = &g_array_index(other->remedies, txs_remedy, k);
        txs_recommend(diagnostic, remedy->field, remedy->value);
    }
}

const txs_diagnostic *txs_diagnostics_find(const GPtrArray *list, const char *code)
{
    for (size_t i = 0; i < list->len; i++) {
        if (strcmp(((const txs_diagnostic *)list->pdata[i])->code, code) == 0) {
            return list->pdata[i];
        }
    }
    return NULL;
}

const txs_diagnostic *txs_diagnostics_worst(const GPtrArray *list, txs_severity least)
{
    for (size_t i = 0; i < list->len; i++) {
        if (((const txs_diagnostic *)list->pdata[i])->severity >= least) {
            return list->pdata[i];
        }
    }
    return NULL;
}

char *txs_list_examples(const char *const *names, size_t count)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(count, MAX_EXAMPLES); i++) {
        g_string_append(text, i == 0 ? "" : i + 1 == count ? " and " : ", ");
        g_string_append(text, names[i]);
    }
    if (count > MAX_EXAMPLES) {
        g_string_append_printf(text, " and %zu more", count - MAX_EXAMPLES);
    }
    return g_string_free(text, FALSE);
}
