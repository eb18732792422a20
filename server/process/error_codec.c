#include "server/process/error_codec.h"

/* Texts are byte strings, since a message may quote what is not UTF-8. */
#define REMEDIES "a(mayv)"
#define FAULTS "a(ayaymaymaytmay" REMEDIES ")"
#define ERROR "(siayt" FAULTS ")"

static GVariant *optional(const char *text)
{
    return g_variant_new_maybe(G_VARIANT_TYPE_BYTESTRING,
                               text != NULL ? g_variant_new_bytestring(text) : NULL);
}

static const char *text_of(GVariant *text)
{
    return text != NULL ? g_variant_get_bytestring(text) : NULL;
}

static GVariant *encode_fault(const txs_diagnostic *fault)
{
    GVariantBuilder remedies = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(REMEDIES));
    for (size_t k = 0; k < fault->remedies->len; k++) {
        const txs_remedy *remedy = &g_array_index(fault->remedies, txs_remedy, k);
        g_variant_builder_add(&remedies, "(@mayv)", optional(remedy->field), remedy->value);
    }
    return g_variant_new("(^ay^ay@may@mayt@may" REMEDIES ")", fault->code, fault->message,
                         optional(fault->field), optional(fault->file), (guint64)fault->row,
                         optional(fault->column), &remedies);
}

GBytes *txs_error_encode(const GError *error)
{
    const GPtrArray *faults = txs_error_faults(error);
    GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(FAULTS));
    for (size_t i = 0; faults != NULL && i < faults->len; i++) {
        g_variant_builder_add_value(&list, encode_fault(faults->pdata[i]));
    }
    g_autoptr(GVariant) value = g_variant_ref_sink(
        g_variant_new("(si^ayt" FAULTS ")", g_quark_to_string(error->domain), error->code,
                      error->message, (guint64)txs_error_fault_count(error), &list));
    return g_variant_get_data_as_bytes(value);
}

static void decode_fault(GVariant *fault, GError **error)
{
    const char *code = NULL;
    const char *message = NULL;
    guint64 row = 0;
    g_autoptr(GVariant) field = NULL;
    g_autoptr(GVariant) file = NULL;
    g_autoptr(GVariant) column = NULL;
    g_autoptr(GVariantIter) remedies = NULL;
    g_variant_get(fault, "(^&ay^&aym@aym@aytm@ay" REMEDIES ")", &code, &message, &field, &file,
                  &row, &column, &remedies);
    txs_add_fault(error, (txs_place){text_of(field), text_of(file), row, text_of(column)}, code,
                  "%s", message);
    for (GVariant *name, *value; g_variant_iter_loop(remedies, "(m@ayv)", &name, &value);) {
        txs_recommend(txs_last_fault(*error), text_of(name), value);
    }
}

bool txs_error_decode(GBytes *bytes, GError **error)
{
    if (*error != NULL) {
        return false;
    }
    g_autoptr(GVariant) value =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(ERROR), bytes, false));
    const char *domain = NULL;
    int code = 0;
    const char *message = NULL;
    guint64 count = 0;
    g_autoptr(GVariant) faults = NULL;
    g_variant_get(value, "(&si^&ayt@" FAULTS ")", &domain, &code, &message, &count, &faults);
    /* Asking for our own domain registers the room for its faults. */
    GQuark own = TXS_ERROR;
    GQuark quark = g_quark_from_string(domain);
    bool is_damaged = *message == '\0' || (quark == own && (code < 0 || code > TXS_ERROR_INTERNAL));
    if (is_damaged) {
        return txs_fail(error, TXS_ERROR_CORRUPT, "The record of a failure is damaged.");
    }
    *error = g_error_new_literal(quark, code, message);
    size_t listed = g_variant_n_children(faults);
    for (size_t i = 0; i < listed; i++) {
        g_autoptr(GVariant) fault = g_variant_get_child_value(faults, i);
        decode_fault(fault, error);
    }
    for (size_t i = listed; listed == TXS_MAX_FAULTS && i < MIN(count, G_MAXINT); i++) {
        txs_add_fault(error, TXS_NOWHERE, "", "%s", "");
    }
    return false;
}
