#include "api/compare/compare_notices.h"

void txs_warn_of_refusals(const GPtrArray *columns, GPtrArray *notices)
{
    static const char *const leads[] = {
        [TXS_ARM] = "", [TXS_TREND] = "The trend over ", [TXS_INTERACTION] = "The interaction "};
    for (size_t k = 0; k < columns->len; k++) {
        const txs_table_column *column = columns->pdata[k];
        const char *reason = txs_json_get_text(column->head, "refusal");
        if (reason != NULL) {
            txs_warn(notices, "contrast_untested", "%s%s could not be tested. %s",
                     leads[column->type], txs_json_get_text(column->head, "name"), reason);
        }
    }
}

static const json_t *find_code(const json_t *notices, const char *code)
{
    for (size_t k = 0; k < json_array_size(notices); k++) {
        if (g_str_equal(txs_json_get_text(json_array_get(notices, k), "code"), code)) {
            return json_array_get(notices, k);
        }
    }
    return NULL;
}

static json_t *message_for_all(const GPtrArray *columns, const json_t *warning)
{
    const char *message = txs_json_get_text(warning, "message");
    g_autoptr(GPtrArray) same = g_ptr_array_new();
    g_autoptr(GPtrArray) alike = g_ptr_array_new();
    size_t arms = 0;
    for (size_t k = 0; k < columns->len; k++) {
        const txs_table_column *column = columns->pdata[k];
        const json_t *own =
            find_code(json_object_get(column->head, "notices"), txs_json_get_text(warning, "code"));
        arms += column->selection != NULL;
        if (own != NULL) {
            g_ptr_array_add(g_str_equal(txs_json_get_text(own, "message"), message) ? same : alike,
                            (char *)txs_json_get_text(column->head, "name"));
        }
    }
    if (same->len == arms) {
        return json_string(message);
    }
    g_autofree char *names = txs_list_examples((const char *const *)same->pdata, same->len);
    if (alike->len == 0) {
        return json_sprintf("%s: %s", names, message);
    }
    g_autofree char *others = txs_list_examples((const char *const *)alike->pdata, alike->len);
    return json_sprintf("%s: %s A warning of this kind also holds for %s.", names, message, others);
}

void txs_gather_warnings(const GPtrArray *columns, json_t *notices)
{
    for (size_t k = 0; k < columns->len; k++) {
        const json_t *own =
            json_object_get(((const txs_table_column *)columns->pdata[k])->head, "notices");
        for (size_t n = 0; n < json_array_size(own); n++) {
            const json_t *notice = json_array_get(own, n);
            if (g_str_equal(txs_json_get_text(notice, "severity"), "warning") &&
                find_code(notices, txs_json_get_text(notice, "code")) == NULL) {
                json_t *gathered = json_deep_copy(notice);
                json_object_set_new(gathered, "message", message_for_all(columns, notice));
                json_array_append_new(notices, gathered);
            }
        }
    }
}
