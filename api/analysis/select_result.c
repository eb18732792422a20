#include "api/analysis/select_result.h"

#include "api/analysis/scenario.h"
#include "core/base/record.h"

enum {
    STATE_VERSION = 1
};
static const char relative_code[] = "relative_to_community";

void txs_select_state_clear(txs_select_state *state)
{
    g_clear_pointer(&state->halves, txs_halves_free);
    g_strfreev(state->taxa);
    g_strfreev(state->labels);
    g_free(state->contrast);
    g_free(state->moderator);
}

GBytes *txs_select_state_encode(const txs_select_state *state)
{
    g_autoptr(GBytes) halves = txs_halves_encode(state->halves);
    GVariantDict *record = txs_record_new("selection", STATE_VERSION);
    txs_record_put_bytes(record, "halves", halves);
    txs_record_put_texts(record, "taxa", state->taxa, state->halves->num_taxa);
    txs_record_put_texts(record, "labels", state->labels, state->halves->num_taxa);
    txs_record_put_text(record, "contrast", state->contrast);
    txs_record_put_text(record, "moderator", state->moderator);
    txs_record_put_size(record, "causal", state->causal);
    txs_record_put_size(record, "compositional", state->compositional);
    return txs_record_finish(record);
}

bool txs_select_state_decode(txs_select_state *state, GBytes *bytes, GError **error)
{
    *state = (txs_select_state){0};
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "selection", STATE_VERSION, error)) {
        return false;
    }
    g_autoptr(GBytes) halves = txs_reader_bytes(&reader, "halves");
    state->halves = txs_reader_check(&reader, error) ? txs_halves_decode(halves, error) : NULL;
    if (state->halves == NULL) {
        return false;
    }
    state->taxa = txs_reader_texts(&reader, "taxa", state->halves->num_taxa);
    state->labels = txs_reader_texts(&reader, "labels", state->halves->num_taxa);
    state->contrast = txs_reader_text(&reader, "contrast");
    state->moderator = txs_reader_optional_text(&reader, "moderator");
    state->causal = txs_reader_size(&reader, "causal") != 0;
    state->compositional = txs_reader_size(&reader, "compositional") != 0;
    return txs_reader_check(&reader, error);
}

static json_t *mirrors_json(const txs_selection *selection, size_t lag, size_t taxon)
{
    json_t *mirrors = json_array();
    for (size_t split = 0; split < selection->num_splits; split++) {
        size_t row = lag * selection->num_splits + split;
        json_array_append_new(
            mirrors, txs_json_number(selection->mirrors[row * selection->num_taxa + taxon]));
    }
    return mirrors;
}

static json_t *effects_json(const txs_select_state *state, const txs_selection *selection,
                            bool with_mirrors)
{
    json_t *rows = json_array();
    for (size_t j = 0; j < selection->num_taxa; j++) {
        for (size_t lag = 0; lag < selection->horizon; lag++) {
            const txs_effect *effect = &selection->effects[lag * selection->num_taxa + j];
            json_t *row = json_pack("{s:s, s:s, s:I}", "taxon", state->taxa[j], "label",
                                    state->labels[j], "lag", (json_int_t)lag);
            txs_json_set_number(row, "effect", effect->effect);
            txs_json_set_number(row, "se", effect->se);
            txs_json_set_number(row, "lower", effect->effect - effect->margin);
            txs_json_set_number(row, "upper", effect->effect + effect->margin);
            txs_json_set_number(row, "reference", effect->reference);
            txs_json_set_number(row, "p", effect->p);
            txs_json_set_number(row, "mirror", effect->mirror);
            txs_json_set_number(row, "inclusion", effect->inclusion);
            json_object_set_new(row, "mirror_selected", json_boolean(effect->mirror_selected));
            json_object_set_new(row, "selected", json_boolean(effect->selected));
            if (with_mirrors) {
                json_object_set_new(row, "mirrors", mirrors_json(selection, lag, j));
            }
            json_array_append_new(rows, row);
        }
    }
    return rows;
}

static json_t *lag_json(long lag)
{
    return lag != TXS_NO_LAG ? json_integer(lag) : json_null();
}

static json_t *taxa_json(const txs_select_state *state, const txs_selection *selection)
{
    json_t *rows = json_array();
    for (size_t j = 0; j < selection->num_taxa; j++) {
        const txs_verdict *verdict = &selection->taxa[j];
        const txs_effect *largest = &selection->effects[verdict->largest * selection->num_taxa + j];
        const char *direction = largest->effect > largest->reference ? "up" : "down";
        json_t *row = json_pack("{s:s, s:s, s:b, s:s?}", "taxon", state->taxa[j], "label",
                                state->labels[j], "selected", verdict->selected, "direction",
                                verdict->selected ? direction : NULL);
        txs_json_set_number(row, "effect", largest->effect);
        txs_json_set_number(row, "se", largest->se);
        txs_json_set_number(row, "p", verdict->p);
        json_object_set_new(row, "onset", lag_json(verdict->onset));
        json_object_set_new(row, "peak", lag_json(verdict->peak));
        json_object_set_new(row, "recovery", lag_json(verdict->recovery));
        json_array_append_new(rows, row);
    }
    return rows;
}

/* Returns whether change is known only relative to the community, and says why in a notice. */
static bool note_composition(json_t *notices, const txs_select_state *state,
                             const txs_selection *selection)
{
    for (size_t i = json_array_size(notices); i-- > 0;) {
        if (g_strcmp0(txs_json_get_text(json_array_get(notices, i), "code"), relative_code) == 0) {
            json_array_remove(notices, i);
        }
    }
    bool unshifted = state->halves->slopes == NULL;
    if (!state->compositional || !(unshifted || selection->majority_unclear)) {
        return false;
    }
    bool shifted = false;
    for (size_t lag = 0; lag < selection->horizon; lag++) {
        shifted |= selection->shift[lag] != 0;
    }
    g_autofree char *message = g_strconcat(
        unshifted ? "No composition shift was applied (it needs 20 taxa, and `shift` on)"
                  : "A large part of the taxa moved the same way",
        ", so these abundances cannot say which taxa truly changed and which were pushed aside. "
        "The result is relative to the community. Total loads would settle it.",
        shifted ? " Up and down are against the typical taxon, so one that fell less than most "
                  "counts as up."
                : "",
        NULL);
    json_array_append_new(notices,
                          json_pack("{s:s, s:s}", "code", relative_code, "message", message));
    return true;
}

bool txs_select_result_write(json_t *result, const txs_select_state *state, double fdr,
                             bool with_mirrors, txs_control control, GError **error)
{
    g_autoptr(txs_selection) selection = txs_selection_new(state->halves, fdr, control, error);
    if (selection == NULL) {
        return false;
    }
    bool relative = note_composition(json_object_get(result, "notices"), state, selection);
    json_t *claim = txs_claim_json(state->causal, relative, state->contrast, state->moderator);
    const char *phrase = txs_json_get_text(claim, "phrase");
    g_autofree char *summary =
        selection->num_selected > 0
            ? g_strdup_printf("%zu of %zu taxa %s, at a false discovery rate of %g.",
                              selection->num_selected, selection->num_taxa, phrase, fdr)
            : g_strdup_printf("None of the %zu taxa could be shown to have %s, at a false "
                              "discovery rate of %g.",
                              selection->num_taxa, phrase, fdr);
    json_object_set_new(result, "summary", json_string(summary));
    json_object_set_new(result, "claim", claim);
    txs_json_set_number(result, "fdr", fdr);
    json_object_set_new(result, "shift", txs_json_numbers(selection->shift, selection->horizon));
    json_object_set_new(result, "taxa", taxa_json(state, selection));
    json_object_set_new(result, "effects", effects_json(state, selection, with_mirrors));
    return true;
}
