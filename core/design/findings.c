#include "core/design/findings.h"

#include "core/base/notices.h"

#include <string.h>

static void finding_free(void *data)
{
    g_free(((txs_finding *)data)->message);
    g_free(data);
}

GPtrArray *txs_findings_new(void)
{
    return g_ptr_array_new_with_free_func(finding_free);
}

void txs_findings_add(GPtrArray *findings, txs_severity severity, const char *code,
                      const char *field, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < findings->len; i++) {
        if (strcmp(((const txs_finding *)findings->pdata[i])->message, message) == 0) {
            return;
        }
    }
    txs_finding added = {severity, code, field, g_steal_pointer(&message)};
    g_ptr_array_add(findings, g_memdup2(&added, sizeof added));
}

const txs_finding *txs_findings_worst(const GPtrArray *findings, txs_severity least)
{
    for (size_t i = 0; i < findings->len; i++) {
        if (((const txs_finding *)findings->pdata[i])->severity >= least) {
            return findings->pdata[i];
        }
    }
    return NULL;
}

bool txs_findings_obey(const GPtrArray *findings, txs_severity refused, GPtrArray *notices,
                       GError **error)
{
    for (size_t i = 0; i < findings->len; i++) {
        const txs_finding *found = findings->pdata[i];
        if (found->severity >= refused) {
            /* The one finding that can be a warning too. */
            const char *code =
                strcmp(found->code, "few_exposed") == 0 ? "too_few_exposed" : found->code;
            txs_add_fault(error, TXS_FIELD(found->field), code, "%s", found->message);
        } else if (found->severity > TXS_NOTE) {
            txs_notices_add(notices, found->code, "%s", found->message);
        }
    }
    return *error == NULL;
}
