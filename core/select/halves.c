/* The stored form of half effects: a record whose fields are named after those of txs_halves. */
#include "core/base/record.h"
#include "core/select/selection.h"

enum {
    HALVES_VERSION = 1
};

static size_t effect_count(const txs_halves *halves)
{
    return halves->num_splits * 2 * halves->horizon * halves->num_taxa;
}

void txs_halves_free(txs_halves *halves)
{
    g_free(halves->effects);
    g_free(halves->slopes);
    g_free(halves);
}

GBytes *txs_halves_encode(const txs_halves *halves)
{
    GVariantDict *record = txs_record_new("half effects", HALVES_VERSION);
    txs_record_put_size(record, "num_splits", halves->num_splits);
    txs_record_put_size(record, "horizon", halves->horizon);
    txs_record_put_size(record, "num_taxa", halves->num_taxa);
    txs_record_put_numbers(record, "effects", halves->effects, effect_count(halves));
    if (halves->slopes != NULL) {
        txs_record_put_numbers(record, "slopes", halves->slopes, halves->num_taxa);
    }
    txs_record_put_number(record, "first_share", halves->first_share);
    txs_record_put_number(record, "degrees_of_freedom", halves->degrees_of_freedom);
    txs_record_put_number(record, "drift", halves->drift);
    txs_record_put_size(record, "agree_from", halves->agree_from);
    return txs_record_finish(record);
}

txs_halves *txs_halves_decode(GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "half effects", HALVES_VERSION, error)) {
        return NULL;
    }
    g_autoptr(txs_halves) halves = g_new0(txs_halves, 1);
    halves->num_splits = txs_reader_size(&reader, "num_splits");
    halves->horizon = txs_reader_size(&reader, "horizon");
    halves->num_taxa = txs_reader_size(&reader, "num_taxa");
    halves->effects = txs_reader_numbers(&reader, "effects", effect_count(halves));
    if (txs_reader_has(&reader, "slopes")) {
        halves->slopes = txs_reader_numbers(&reader, "slopes", halves->num_taxa);
    }
    halves->first_share = txs_reader_number(&reader, "first_share");
    halves->degrees_of_freedom = txs_reader_number(&reader, "degrees_of_freedom");
    halves->drift = txs_reader_number(&reader, "drift");
    halves->agree_from = txs_reader_size(&reader, "agree_from");
    return txs_reader_check(&reader, error) ? g_steal_pointer(&halves) : NULL;
}
