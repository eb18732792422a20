#include "server/service/revision.h"

#include "api/datasets/datasets.h"
#include "server/store/datasets.h"

/* Each field of these is a setting of its own. An empty object clears them all. */
static const char *const groups_of_settings[] = {"columns", "sheets", "exclude"};

static bool may_revise(txs_store *store, const char *user, const json_t *request, GError **error)
{
    g_autoptr(txs_db) db = txs_store_reader(store, error);
    return txs_dataset_check_revision(db, user, txs_json_get_text(request, "revises"),
                                      json_is_true(json_object_get(request, "discard_later")),
                                      error);
}

bool txs_revision_complete(txs_store *store, const char *user, json_t *request, GError **error)
{
    const char *id = txs_json_get_text(request, "revises");
    if (id == NULL) {
        return true;
    }
    g_autoptr(json_t) earlier =
        may_revise(store, user, request, error) ? txs_dataset_source(store, id, error) : NULL;
    if (earlier == NULL) {
        return false;
    }
    g_autoptr(json_t) files = txs_dataset_file_ids(earlier);
    if (json_array_size(files) == 0) {
        return txs_add_fault(error, TXS_FIELD("revises"), "invalid_value",
                             "This dataset was simulated, so it has no uploads to import again.");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(groups_of_settings); i++) {
        json_t *group = json_object_get(request, groups_of_settings[i]);
        if (json_object_size(group) > 0) {
            json_object_update_missing(group, json_object_get(earlier, groups_of_settings[i]));
        }
    }
    json_object_del(earlier, "type");
    json_object_del(earlier, "seed");
    json_object_del(earlier, "discard_later");
    json_object_update_missing(request, earlier);
    return true;
}
