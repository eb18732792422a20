#include "api/host/host_state.h"

enum {
    LAYOUT_VERSION = 1,
    NUMBERS_PER_PAIR = sizeof(txs_host_pair) / sizeof(double),
};

void txs_host_entry_free(txs_host_entry *entry)
{
    void *parts[] = {entry->name,    entry->phrase,   entry->methods,
                     entry->outcome, entry->findings, entry->sentences,
                     entry->values,  entry->adjusted, entry};
    for (size_t k = 0; k < G_N_ELEMENTS(parts); k++) {
        g_free(parts[k]);
    }
}

int txs_compare_pairs(const void *left, const void *right)
{
    const txs_host_pair *one = left;
    const txs_host_pair *other = right;
    double order = one->p != other->p                       ? one->p - other->p
                   : one->measurement != other->measurement ? one->measurement - other->measurement
                                                            : one->taxon - other->taxon;
    return (order > 0) - (order < 0);
}

static GBytes *encode_entry(const txs_host_entry *entry)
{
    GVariantDict *record = txs_record_new("measurement", LAYOUT_VERSION);
    txs_record_put_size(record, "place", entry->place);
    txs_record_put_text(record, "name", entry->name);
    txs_record_put_text(record, "scale", txs_scale_kind_names[entry->scale.kind]);
    txs_record_put_number(record, "offset", entry->scale.offset);
    txs_record_put_number(record, "p", entry->p);
    txs_record_put_size(record, "causal", entry->causal);
    txs_record_put_text(record, "phrase", entry->phrase);
    txs_record_put_text(record, "methods", entry->methods);
    txs_record_put_text(record, "outcome", entry->outcome);
    txs_record_put_text(record, "findings", entry->findings);
    txs_record_put_text(record, "sentences", entry->sentences);
    txs_record_put_size(record, "num_values", entry->num_values);
    txs_record_put_numbers(record, "values", entry->values, entry->num_values);
    txs_record_put_text(record, "relation", txs_relation_names[entry->relation]);
    txs_record_put_size(record, "num_pairs", entry->num_pairs);
    txs_record_put_size(record, "num_points", entry->num_points);
    txs_record_put_size(record, "num_units", entry->num_units);
    txs_record_put_number(record, "freedom", entry->df);
    txs_record_put_number(record, "shift", entry->shift);
    txs_record_put_size(record, "num_adjusted", entry->num_adjusted);
    txs_record_put_numbers(record, "adjusted", entry->adjusted, entry->num_adjusted);
    return txs_record_finish(record);
}

static txs_host_entry *decode_entry(GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "measurement", LAYOUT_VERSION, error)) {
        return NULL;
    }
    g_autoptr(txs_host_entry) entry = g_new0(txs_host_entry, 1);
    entry->place = txs_reader_size(&reader, "place");
    entry->name = txs_reader_text(&reader, "name");
    entry->scale.kind = (txs_scale_kind)txs_reader_choice(&reader, "scale", txs_scale_kind_names);
    entry->scale.offset = txs_reader_number(&reader, "offset");
    entry->p = txs_reader_number(&reader, "p");
    entry->causal = txs_reader_size(&reader, "causal") != 0;
    entry->phrase = txs_reader_text(&reader, "phrase");
    entry->methods = txs_reader_text(&reader, "methods");
    entry->outcome = txs_reader_text(&reader, "outcome");
    entry->findings = txs_reader_text(&reader, "findings");
    entry->sentences = txs_reader_text(&reader, "sentences");
    entry->num_values = txs_reader_size(&reader, "num_values");
    entry->values = txs_reader_numbers(&reader, "values", entry->num_values);
    entry->relation = (txs_relation)txs_reader_choice(&reader, "relation", txs_relation_names);
    entry->num_pairs = txs_reader_size(&reader, "num_pairs");
    entry->num_points = txs_reader_size(&reader, "num_points");
    entry->num_units = txs_reader_size(&reader, "num_units");
    entry->df = txs_reader_number(&reader, "freedom");
    entry->shift = txs_reader_number(&reader, "shift");
    entry->num_adjusted = txs_reader_size(&reader, "num_adjusted");
    entry->adjusted = txs_reader_numbers(&reader, "adjusted", entry->num_adjusted);
    return txs_reader_check(&reader, error) ? g_steal_pointer(&entry) : NULL;
}

txs_host_findings txs_host_findings_new(void)
{
    return (txs_host_findings){g_ptr_array_new_with_free_func((GDestroyNotify)txs_host_entry_free),
                               g_array_new(FALSE, FALSE, sizeof(txs_host_pair))};
}

void txs_host_findings_clear(txs_host_findings *findings)
{
    g_clear_pointer(&findings->entries, g_ptr_array_unref);
    g_clear_pointer(&findings->pairs, g_array_unref);
}

GBytes *txs_host_findings_encode(const txs_host_findings *findings)
{
    GVariantDict *record = txs_record_new("host findings", LAYOUT_VERSION);
    txs_record_put_size(record, "num_entries", findings->entries->len);
    for (size_t k = 0; k < findings->entries->len; k++) {
        g_autoptr(GBytes) entry = encode_entry(findings->entries->pdata[k]);
        txs_record_put_bytes(record, txs_item_field("entries", k, "bytes").text, entry);
    }
    txs_record_put_size(record, "num_pairs", findings->pairs->len);
    txs_record_put_numbers(record, "pairs", (const double *)findings->pairs->data,
                           (size_t)findings->pairs->len * NUMBERS_PER_PAIR);
    return txs_record_finish(record);
}

bool txs_host_findings_decode(txs_host_findings *findings, GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "host findings", LAYOUT_VERSION, error)) {
        return false;
    }
    size_t count = txs_reader_item_count(&reader, "num_entries");
    for (size_t k = 0; k < count; k++) {
        g_autoptr(GBytes) own =
            txs_reader_bytes(&reader, txs_item_field("entries", k, "bytes").text);
        txs_host_entry *entry = txs_reader_check(&reader, error) ? decode_entry(own, error) : NULL;
        if (entry == NULL) {
            return false;
        }
        g_ptr_array_add(findings->entries, entry);
    }
    guint pairs = (guint)txs_reader_size(&reader, "num_pairs");
    g_autofree double *numbers =
        txs_reader_numbers(&reader, "pairs", (size_t)pairs * NUMBERS_PER_PAIR);
    g_array_append_vals(findings->pairs, numbers, reader.damaged ? 0 : pairs);
    return txs_reader_check(&reader, error);
}

txs_host_state *txs_host_state_new(void)
{
    txs_host_state *state = g_rc_box_new0(txs_host_state);
    state->findings = txs_host_findings_new();
    return state;
}

static void state_clear(void *data)
{
    txs_host_state *state = data;
    txs_host_findings_clear(&state->findings);
    g_strfreev(state->taxa);
    g_strfreev(state->labels);
    g_strfreev(state->subjects);
    g_strfreev(state->arms);
    g_free(state->methods);
    g_free(state->visit_subjects);
    g_free(state->times);
    g_free(state->since);
    for (size_t r = 0; r < TXS_NUM_RELATIONS; r++) {
        g_clear_pointer(&state->adjusted[r], g_bytes_unref);
    }
}

void txs_host_state_free(txs_host_state *state)
{
    g_rc_box_release_full(state, state_clear);
}

GBytes *txs_host_state_encode(const txs_host_state *state)
{
    g_autoptr(GBytes) findings = txs_host_findings_encode(&state->findings);
    GVariantDict *record = txs_record_new("host", LAYOUT_VERSION);
    txs_record_put_bytes(record, "findings", findings);
    txs_record_put_text(record, "methods", state->methods);
    txs_record_put_list(record, "taxa", state->taxa);
    txs_record_put_texts(record, "labels", state->labels, g_strv_length(state->taxa));
    txs_record_put_list(record, "subjects", state->subjects);
    txs_record_put_texts(record, "arms", state->arms, g_strv_length(state->subjects));
    txs_record_put_size(record, "num_visits", state->num_visits);
    txs_record_put_sizes(record, "visit_subjects", state->visit_subjects, state->num_visits);
    txs_record_put_numbers(record, "times", state->times, state->num_visits);
    txs_record_put_numbers(record, "since", state->since, state->num_visits);
    for (size_t r = 0; r < TXS_NUM_RELATIONS; r++) {
        if (state->adjusted[r] != NULL) {
            txs_record_put_bytes(record, txs_relation_names[r], state->adjusted[r]);
        }
    }
    return txs_record_finish(record);
}

bool txs_host_state_is_whole(const txs_host_state *state)
{
    const txs_host_findings *findings = &state->findings;
    size_t subjects = g_strv_length(state->subjects);
    double taxa = g_strv_length(state->taxa);
    bool hold = true;
    for (size_t i = 0; i < state->num_visits; i++) {
        hold &= state->visit_subjects[i] < subjects;
    }
    for (size_t k = 0; k < findings->entries->len; k++) {
        const txs_host_entry *entry = findings->entries->pdata[k];
        hold &= entry->num_values == state->num_visits && state->adjusted[entry->relation] != NULL;
    }
    for (size_t k = 0; k < findings->pairs->len; k++) {
        const txs_host_pair *pair = &g_array_index(findings->pairs, txs_host_pair, k);
        hold &= pair->measurement >= 0 && pair->measurement < findings->entries->len &&
                pair->taxon >= 0 && pair->taxon < taxa;
    }
    return hold;
}

txs_host_state *txs_host_state_decode(GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "host", LAYOUT_VERSION, error)) {
        return NULL;
    }
    g_autoptr(txs_host_state) state = txs_host_state_new();
    g_autoptr(GBytes) findings = txs_reader_bytes(&reader, "findings");
    state->methods = txs_reader_text(&reader, "methods");
    state->taxa = txs_reader_list(&reader, "taxa");
    state->subjects = txs_reader_list(&reader, "subjects");
    if (!txs_reader_check(&reader, error) ||
        !txs_host_findings_decode(&state->findings, findings, error)) {
        return NULL;
    }
    state->labels = txs_reader_texts(&reader, "labels", g_strv_length(state->taxa));
    state->arms = txs_reader_texts(&reader, "arms", g_strv_length(state->subjects));
    state->num_visits = txs_reader_size(&reader, "num_visits");
    state->visit_subjects = txs_reader_sizes(&reader, "visit_subjects", state->num_visits);
    state->times = txs_reader_numbers(&reader, "times", state->num_visits);
    state->since = txs_reader_numbers(&reader, "since", state->num_visits);
    for (size_t r = 0; r < TXS_NUM_RELATIONS; r++) {
        if (txs_reader_has(&reader, txs_relation_names[r])) {
            state->adjusted[r] = txs_reader_bytes(&reader, txs_relation_names[r]);
        }
    }
    reader.damaged = reader.damaged || !txs_host_state_is_whole(state);
    return txs_reader_check(&reader, error) ? g_steal_pointer(&state) : NULL;
}
