#include "api/host/host_notices.h"

#include "api/base/writer.h"

enum {
    MOST_PER_CODE = 3 /* of the notices that name measurements; each outcome has all of its own */
};

/* Each distinct message, with its finding and its measurements' names, in the order of meeting. */
static json_t *group_findings(const GPtrArray *entries, json_t *lists, GError **error)
{
    g_autoptr(json_t) groups = json_object();
    for (size_t k = 0; k < entries->len; k++) {
        const txs_host_entry *entry = entries->pdata[k];
        json_t *findings = json_loads(entry->findings, 0, NULL);
        if (json_array_append_new(lists, findings) != 0) {
            txs_fail(error, TXS_ERROR_CORRUPT, "A task's output is damaged.");
            return NULL;
        }
        for (size_t f = 0; f < json_array_size(findings); f++) {
            json_t *finding = json_array_get(findings, f);
            const char *message = txs_json_get_text(finding, "message");
            if (json_object_get(groups, message) == NULL) {
                json_object_set_new(groups, message,
                                    json_pack("{s:O, s:[]}", "finding", finding, "names"));
            }
            json_array_append_new(json_object_get(json_object_get(groups, message), "names"),
                                  json_string(entry->name));
        }
    }
    return g_steal_pointer(&groups);
}

static size_t count_names(const json_t *group)
{
    return json_array_size(json_object_get(group, "names"));
}

static void keep_own(txs_host_entry *entry, json_t *findings, const json_t *groups, size_t all)
{
    for (size_t f = json_array_size(findings); f-- > 0;) {
        const char *message = txs_json_get_text(json_array_get(findings, f), "message");
        if (count_names(json_object_get(groups, message)) == all) {
            json_array_remove(findings, f);
        }
    }
    g_free(entry->findings);
    entry->findings = txs_json_text(findings);
}

bool txs_host_gather_notices(GPtrArray *entries, json_t *notices, GError **error)
{
    g_autoptr(json_t) lists = json_array();
    g_autoptr(json_t) groups = group_findings(entries, lists, error);
    if (groups == NULL) {
        return false;
    }
    g_autoptr(json_t) counts = json_object();
    for (void *i = json_object_iter(groups); i != NULL; i = json_object_iter_next(groups, i)) {
        const json_t *group = json_object_iter_value(i);
        g_autoptr(json_t) notice = json_copy(json_object_get(group, "finding"));
        const char *code = txs_json_get_text(notice, "code");
        size_t before = txs_json_get_size(counts, code);
        bool universal = count_names(group) == entries->len;
        if (!universal) {
            g_autofree const char **names = txs_json_get_texts(group, "names");
            g_autofree char *list = txs_list_examples(names, count_names(group));
            json_object_set_new(counts, code, txs_json_size(before + 1));
            json_object_set_new(notice, "message",
                                json_sprintf("%s: %s", list, json_object_iter_key(i)));
        }
        if (universal || before < MOST_PER_CODE) {
            json_array_append(notices, notice);
        }
    }
    for (size_t k = 0; k < entries->len; k++) {
        keep_own(entries->pdata[k], json_array_get(lists, k), groups, entries->len);
    }
    return true;
}
