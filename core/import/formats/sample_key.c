#include "core/import/formats/sample_key.h"

#include "core/import/text/roles.h"

#include <string.h>

size_t txs_find_stated_column(const txs_layout *layout, const char *name)
{
    for (size_t c = 0; name != NULL && c < layout->width; c++) {
        if (strcmp(layout->names[c], name) == 0) {
            return c;
        }
    }
    g_autofree char *folded = name != NULL ? txs_fold_name(name) : NULL;
    return name != NULL ? txs_layout_column(layout, folded) : TXS_NO_COLUMN;
}

static void add_column(txs_sample_key *key, size_t column)
{
    if (column != TXS_NO_COLUMN && key->count < G_N_ELEMENTS(key->columns)) {
        key->columns[key->count++] = column;
    }
}

txs_sample_key txs_find_sample_key(const txs_layout *layout, size_t subject)
{
    const txs_read_options *options = layout->source->options;
    txs_sample_key key = {0};
    for (const char *const *name = options->subject_columns; name != NULL && *name != NULL;
         name++) {
        add_column(&key, txs_find_stated_column(layout, *name));
    }
    if (key.count == 0) {
        size_t named = txs_layout_select(layout, txs_names_subject);
        add_column(&key, named != TXS_NO_COLUMN ? named : subject);
    }
    size_t time = txs_find_stated_column(layout, options->time_column);
    time = time != TXS_NO_COLUMN ? time : txs_layout_select(layout, txs_names_time);
    time = time != TXS_NO_COLUMN ? time : txs_layout_select(layout, txs_names_occasion);
    if (key.count == 0 || time == TXS_NO_COLUMN) {
        return (txs_sample_key){0};
    }
    add_column(&key, txs_find_stated_column(layout, options->site_column));
    key.subject_parts = key.count;
    add_column(&key, txs_find_stated_column(layout, options->period_column));
    add_column(&key, time);
    return key;
}

const char *txs_sample_key_text(const txs_sample_key *key, const txs_row *row, GString *scratch)
{
    g_string_assign(scratch, txs_row_cell(row, key->columns[0]));
    for (size_t k = 1; k < key->count; k++) {
        g_string_append_c(scratch, k < key->subject_parts ? ':' : '_');
        g_string_append(scratch, txs_row_cell(row, key->columns[k]));
    }
    return scratch->str;
}
