#include "api/base/output.h"

static void clear_list(txs_long_list *list)
{
    if (list->name != NULL) {
        list->free_source(list->source);
    }
    *list = (txs_long_list){0};
}

void txs_output_clear(txs_output *output)
{
    g_clear_pointer(&output->result, json_decref);
    for (size_t k = 0; k < TXS_MOST_LONG_LISTS; k++) {
        clear_list(&output->lists[k]);
    }
    g_clear_pointer(&output->state, g_bytes_unref);
    g_clear_pointer(&output->study, txs_study_unref);
}

/* The place of the list of that name, or else the first free one. */
static size_t place_of(const txs_output *output, const char *name)
{
    size_t place = 0;
    while (output->lists[place].name != NULL && !g_str_equal(output->lists[place].name, name)) {
        place++;
        g_assert(place < TXS_MOST_LONG_LISTS);
    }
    return place;
}

void txs_output_set_list(txs_output *output, txs_long_list list)
{
    txs_long_list *slot = &output->lists[place_of(output, list.name)];
    clear_list(slot);
    *slot = list;
}

static json_t *make_item(const txs_long_list *list, size_t index, txs_writer *writer)
{
    json_t *item = list->item(list->source, index);
    if (item == NULL && txs_writer_ok(writer)) {
        txs_fail(&writer->error, TXS_ERROR_CORRUPT, "A row of the stored result is damaged.");
    }
    return item;
}

void txs_output_write_items(const txs_output *output, const char *list, txs_item_writer *write,
                            txs_writer *writer)
{
    const txs_long_list *items = &output->lists[place_of(output, list)];
    for (size_t i = 0; i < items->length && txs_writer_ok(writer); i++) {
        g_autoptr(json_t) item = make_item(items, i, writer);
        if (item != NULL) {
            write(output, item, writer);
        }
    }
}

json_t *txs_output_json(const txs_output *output)
{
    g_autoptr(json_t) whole = json_copy(output->result);
    for (size_t k = 0; k < TXS_MOST_LONG_LISTS && output->lists[k].name != NULL; k++) {
        const txs_long_list *list = &output->lists[k];
        json_t *items = json_array();
        json_object_set_new(whole, list->name, items);
        for (size_t i = 0; i < list->length; i++) {
            if (json_array_append_new(items, list->item(list->source, i)) != 0) {
                return NULL;
            }
        }
    }
    return g_steal_pointer(&whole);
}

static void write_item(const txs_long_list *list, size_t index, txs_writer *writer)
{
    if (list->members != NULL) {
        txs_write(writer, "{");
        list->members(list->source, index, &(txs_members){.writer = writer});
        txs_write(writer, "}");
        return;
    }
    g_autoptr(json_t) item = make_item(list, index, writer);
    txs_write_json(writer, item != NULL ? item : json_null());
}

void txs_output_write(const txs_output *output, txs_writer *writer)
{
    if (output->elsewhere.write != NULL) {
        output->elsewhere.write(output->elsewhere.context, writer);
        return;
    }
    if (output->lists[0].name == NULL) {
        txs_write_json(writer, output->result);
        return;
    }
    txs_write_object_start(writer, output->result, output->lists[0].name);
    for (size_t k = 0; k < TXS_MOST_LONG_LISTS && output->lists[k].name != NULL; k++) {
        const txs_long_list *list = &output->lists[k];
        g_autofree char *start = k > 0 ? g_strdup_printf(",\"%s\":[", list->name) : g_strdup("[");
        txs_write(writer, start);
        for (size_t i = 0; i < list->length && txs_writer_ok(writer); i++) {
            txs_write(writer, i > 0 ? "," : "");
            write_item(list, i, writer);
        }
        txs_write(writer, "]");
    }
    txs_write(writer, "}");
}
