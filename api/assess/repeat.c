#include "api/assess/repeat.h"

static txs_study *lend_study(void *study, const char *id G_GNUC_UNUSED,
                             GError **error G_GNUC_UNUSED)
{
    return txs_study_ref(study);
}

json_t *txs_repeat_select(const txs_study *study, json_t *spec, txs_control control, GError **error)
{
    g_autoptr(json_t) owned = spec;
    json_object_set_new(owned, "type", json_string("select"));
    json_object_set_new(owned, "dataset", json_string("lent"));
    txs_host host = {.context = (void *)study, .open_study = lend_study};
    g_auto(txs_output) output = {0};
    return txs_job_run(owned, &host, control, &output, error) ? json_incref(output.result) : NULL;
}

bool txs_take_refusal(GError **error, char **reason)
{
    if (!g_error_matches(*error, TXS_ERROR, TXS_ERROR_INVALID)) {
        return false;
    }
    *reason = g_strdup((*error)->message);
    g_clear_error(error);
    return true;
}
