#include "core/base/notices.h"

#include <string.h>

enum {
    MAX_EXAMPLES = 10
};

static void notice_free(void *data)
{
    txs_notice *notice = data;
    g_free(notice->code);
    g_free(notice->message);
    g_free(notice->file);
    g_free(notice);
}

GPtrArray *txs_notices_new(void)
{
    return g_ptr_array_new_with_free_func(notice_free);
}

G_GNUC_PRINTF(4, 0)
static void add(GPtrArray *notices, const char *file, const char *code, const char *format,
                va_list arguments)
{
    if (notices != NULL) {
        g_autofree char *message = g_strdup_vprintf(format, arguments);
        for (size_t i = 0; i < notices->len; i++) {
            const txs_notice *earlier = notices->pdata[i];
            if (strcmp(earlier->message, message) == 0 && g_strcmp0(earlier->file, file) == 0) {
                return;
            }
        }
        txs_notice *notice = g_new(txs_notice, 1);
        *notice = (txs_notice){g_strdup(code), g_steal_pointer(&message), g_strdup(file)};
        g_ptr_array_add(notices, notice);
    }
}

void txs_notices_add(GPtrArray *notices, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(notices, NULL, code, format, arguments);
    va_end(arguments);
}

void txs_notices_add_for_file(GPtrArray *notices, const char *file, const char *code,
                              const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(notices, file, code, format, arguments);
    va_end(arguments);
}

void txs_notices_add_list(GPtrArray *notices, const char *code, const GPtrArray *names,
                          const char *lead)
{
    if (names->len > 0) {
        g_autofree char *list = txs_list_examples((const char *const *)names->pdata, names->len);
        txs_notices_add(notices, code, "%s (%u): %s.", lead, names->len, list);
    }
}

const txs_notice *txs_notices_find(const GPtrArray *notices, const char *code)
{
    for (size_t i = 0; i < notices->len; i++) {
        const txs_notice *notice = notices->pdata[i];
        if (strcmp(notice->code, code) == 0) {
            return notice;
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
