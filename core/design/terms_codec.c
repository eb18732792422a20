/* The stored form of terms that have one curve per intervention, no factors and no drift of hosts.
 */
#include "core/base/record.h"
#include "core/design/terms.h"

enum {
    TERMS_VERSION = 1,
    CURVE_NUMBERS = 9 + TXS_MOST_MEMORIES,
};
static const char record_kind[] = "terms";

typedef struct {
    double *at[CURVE_NUMBERS];
} curve_numbers;

static curve_numbers numbers_of(txs_transfer *transfer, txs_curve *curve)
{
    return (curve_numbers){{&transfer->rest, &transfer->scale, &curve->usual_length,
                            &curve->seen_during.least,
                            transfer->continuous ? &transfer->longest : &curve->seen_during.most,
                            &curve->seen_after.least, &curve->seen_after.most,
                            &curve->lengths.least, &curve->lengths.most, &transfer->memories[0],
                            &transfer->memories[1], &transfer->memories[2]}};
}

static void put_knots(GVariantDict *record, const char *name, const txs_knots *knots)
{
    txs_record_put_size(record, txs_item_field(name, 0, "count").text, knots->count);
    txs_record_put_numbers(record, name, knots->at, knots->count);
}

static txs_knots read_knots(txs_reader *reader, const char *name)
{
    size_t count = txs_reader_size(reader, txs_item_field(name, 0, "count").text);
    return (txs_knots){count, txs_reader_numbers(reader, name, count)};
}

#define FIELD(part) txs_item_field("curves", d, part).text

static void put_transfer(GVariantDict *record, size_t d, txs_transfer transfer)
{
    g_assert(transfer.num_curves <= 1);
    txs_curve curve = transfer.continuous ? (txs_curve){0} : transfer.curves[0];
    double values[CURVE_NUMBERS];
    for (size_t k = 0; k < CURVE_NUMBERS; k++) {
        values[k] = *numbers_of(&transfer, &curve).at[k];
    }
    txs_record_put_numbers(record, FIELD("numbers"), values, CURVE_NUMBERS);
    txs_record_put_size(record, FIELD("continuous"), transfer.continuous);
    txs_record_put_size(record, FIELD("stretches"), curve.stretches);
    txs_record_put_size(record, FIELD("repeated"), transfer.repeated);
    txs_record_put_size(record, FIELD("num_memories"), transfer.num_memories);
    txs_record_put_size(record, FIELD("successor"), (size_t)(transfer.successor + 1));
    put_knots(record, FIELD("during"), &curve.during);
    put_knots(record, FIELD("after"), &curve.after);
}

static txs_transfer read_transfer(txs_reader *reader, size_t d, size_t num_curves)
{
    size_t successor = txs_reader_size(reader, FIELD("successor"));
    txs_transfer transfer = {.intervention = d,
                             .continuous = txs_reader_size(reader, FIELD("continuous")) > 0,
                             .repeated = txs_reader_size(reader, FIELD("repeated")) > 0,
                             .num_memories = txs_reader_size(reader, FIELD("num_memories")),
                             .successor = (gssize)successor - 1,
                             .curves = g_new0(txs_curve, 1)};
    if (!transfer.continuous) {
        transfer.num_curves = 1;
        *transfer.curves = (txs_curve){.stretches = txs_reader_size(reader, FIELD("stretches")) > 0,
                                       .during = read_knots(reader, FIELD("during")),
                                       .after = read_knots(reader, FIELD("after"))};
    }
    g_autofree double *values = txs_reader_numbers(reader, FIELD("numbers"), CURVE_NUMBERS);
    for (size_t k = 0; values != NULL && k < CURVE_NUMBERS; k++) {
        *numbers_of(&transfer, transfer.curves).at[k] = values[k];
    }
    reader->damaged |= successor > num_curves || transfer.num_memories > TXS_MOST_MEMORIES;
    transfer.width = txs_transfer_first_term(&transfer, transfer.num_curves);
    return transfer;
}

GBytes *txs_terms_encode(const txs_terms *terms)
{
    g_assert(terms->factors->len == 0 && terms->host_columns->len == 0);
    GVariantDict *record = txs_record_new(record_kind, TERMS_VERSION);
    txs_record_put_size(record, "num_curves", terms->num_interventions);
    txs_record_put_size(record, "num_covariates", terms->num_covariates);
    put_knots(record, "drift", &terms->drift);
    for (size_t d = 0; d < terms->num_interventions; d++) {
        put_transfer(record, d, terms->transfers[d]);
    }
    return txs_record_finish(record);
}

bool txs_terms_decode(txs_terms *terms, GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, record_kind, TERMS_VERSION, error)) {
        return false;
    }
    size_t count = txs_reader_item_count(&reader, "num_curves");
    txs_transfer *transfers = g_new(txs_transfer, count);
    for (size_t d = 0; d < count; d++) {
        transfers[d] = read_transfer(&reader, d, count);
    }
    *terms = txs_terms_around(transfers, count, txs_reader_size(&reader, "num_covariates"),
                              read_knots(&reader, "drift"));
    return txs_reader_check(&reader, error);
}
