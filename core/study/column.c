#include "core/study/column.h"

#include <string.h>

void txs_covariate_clear(txs_covariate *column)
{
    g_clear_pointer(&column->name, g_free);
    g_clear_pointer(&column->values, g_free);
    g_clear_pointer(&column->levels, g_strfreev);
}

void txs_columns_free(txs_covariate *columns, size_t count)
{
    for (size_t i = 0; columns != NULL && i < count; i++) {
        txs_covariate_clear(&columns[i]);
    }
    g_free(columns);
}

gssize txs_columns_find(const txs_covariate *columns, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(columns[i].name, name) == 0) {
            return (gssize)i;
        }
    }
    return -1;
}

void txs_columns_put(GVariantDict *record, const char *list, const txs_covariate *items,
                     size_t count, size_t length)
{
    g_autofree char *counter = g_strconcat("num_", list, NULL);
    txs_record_put_size(record, counter, count);
    for (size_t i = 0; i < count; i++) {
        const txs_covariate *item = &items[i];
        txs_record_put_text(record, txs_item_field(list, i, "name").text, item->name);
        txs_record_put_numbers(record, txs_item_field(list, i, "values").text, item->values,
                               length);
        if (item->levels != NULL) {
            txs_record_put_size(record, txs_item_field(list, i, "num_levels").text,
                                item->num_levels);
            txs_record_put_texts(record, txs_item_field(list, i, "levels").text, item->levels,
                                 item->num_levels);
        }
    }
}

txs_covariate *txs_columns_read(txs_reader *reader, const char *list, size_t length, size_t *count)
{
    g_autofree char *counter = g_strconcat("num_", list, NULL);
    *count = txs_reader_item_count(reader, counter);
    txs_covariate *items = g_new0(txs_covariate, *count);
    for (size_t i = 0; i < *count; i++) {
        txs_covariate *item = &items[i];
        item->name = txs_reader_text(reader, txs_item_field(list, i, "name").text);
        item->values = txs_reader_numbers(reader, txs_item_field(list, i, "values").text, length);
        txs_field_name levels = txs_item_field(list, i, "levels");
        if (txs_reader_has(reader, levels.text)) {
            item->num_levels = txs_reader_size(reader, txs_item_field(list, i, "num_levels").text);
            item->levels = txs_reader_texts(reader, levels.text, item->num_levels);
            for (size_t s = 0; s < length && !reader->damaged; s++) {
                reader->damaged =
                    item->values[s] < 0 || item->values[s] >= (double)item->num_levels;
            }
        }
    }
    return items;
}
