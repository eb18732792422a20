#include "api/compare/compare_result.h"

#include "api/analysis/methods.h"
#include "api/compare/compare_notices.h"
#include "core/base/numeric.h"
#include "core/select/lists.h"
#include "core/select/table.h"

#include <math.h>

static const char table_methods[] =
    "A taxon's p-values in all contrasts were combined by Simes' rule, and adjusted across taxa by "
    "the Benjamini-Hochberg procedure. It was listed in a contrast only if it passed that test, "
    "and the same procedure both over that contrast and over the whole table of taxa by contrasts.";

/* The taxa of any column, in the order in which they first appear. */
typedef struct {
    GPtrArray *columns;
    txs_select_view view;
    GPtrArray *taxa;
    GPtrArray *labels;
    GHashTable *places; /* from a taxon to its index plus 1 */
    GArray *p_values;   /* [taxon][column] */
    double *taxon_p;
    double *taxon_q;
    double *cell_q;
    GArray *arms;  /* size_t: the columns that hold a selection */
    char *methods; /* of the first of those */
    bool relative; /* whether any arm's effects are */
    bool causal;   /* whether all show a cause */
} table;

static void table_clear(void *data)
{
    table *own = data;
    g_ptr_array_unref(own->columns);
    g_hash_table_unref(own->places);
    g_ptr_array_unref(own->taxa);
    g_ptr_array_unref(own->labels);
    g_array_unref(own->p_values);
    g_free(own->taxon_p);
    g_free(own->taxon_q);
    g_free(own->cell_q);
    g_array_unref(own->arms);
    g_free(own->methods);
}

static void table_release(void *own)
{
    g_rc_box_release_full(own, table_clear);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(table, table_release)

static const txs_table_column *column_at(const table *own, size_t column)
{
    return own->columns->pdata[column];
}

static size_t cell_of(const table *own, const char *taxon, size_t column)
{
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(own->places, taxon)) - 1;
    return place * own->columns->len + column;
}

static void enter(table *own, size_t column, const char *taxon, const char *label, double p)
{
    if (!g_hash_table_contains(own->places, taxon)) {
        char *name = g_strdup(taxon);
        g_ptr_array_add(own->taxa, name);
        g_ptr_array_add(own->labels, g_strdup(label));
        g_hash_table_insert(own->places, name, GUINT_TO_POINTER(own->taxa->len));
        for (size_t c = 0; c < own->columns->len; c++) {
            g_array_append_vals(own->p_values, &(double){NAN}, 1);
        }
    }
    g_array_index(own->p_values, double, cell_of(own, taxon, column)) = p;
}

static bool enter_arm(table *own, size_t column, GError **error)
{
    g_auto(txs_select_state) state;
    if (!txs_select_state_decode(&state, column_at(own, column)->selection, error)) {
        return false;
    }
    g_autofree double *p_values = txs_listing_p_values(state.evidence);
    for (size_t j = 0; j < state.evidence->num_taxa; j++) {
        enter(own, column, state.evidence->taxa[j], state.evidence->labels[j], p_values[j]);
    }
    own->methods = own->methods != NULL ? own->methods : g_steal_pointer(&state.methods);
    own->relative |= state.evidence->claim.relative;
    own->causal &= state.evidence->claim.causal;
    g_array_append_val(own->arms, column);
    return true;
}

static void enter_pattern(table *own, size_t column)
{
    const json_t *rows = json_object_get(column_at(own, column)->head, "taxa");
    for (size_t k = 0; k < json_array_size(rows); k++) {
        const json_t *row = json_array_get(rows, k);
        const json_t *p = json_object_get(row, "listing_p");
        enter(own, column, txs_json_get_text(row, "taxon"), txs_json_get_text(row, "label"),
              json_is_number(p) ? json_number_value(p) : NAN);
    }
}

static table *table_new(GPtrArray *columns, txs_select_view view, GError **error)
{
    g_autoptr(table) own = g_rc_box_new0(table);
    *own = (table){.columns = g_ptr_array_ref(columns),
                   .view = view,
                   .causal = true,
                   .taxa = g_ptr_array_new_with_free_func(g_free),
                   .labels = g_ptr_array_new_with_free_func(g_free),
                   .places = g_hash_table_new(g_str_hash, g_str_equal),
                   .p_values = g_array_new(FALSE, FALSE, sizeof(double)),
                   .arms = g_array_new(FALSE, FALSE, sizeof(size_t))};
    for (size_t c = 0; c < columns->len; c++) {
        if (column_at(own, c)->selection == NULL) {
            enter_pattern(own, c);
        } else if (!enter_arm(own, c, error)) {
            return NULL;
        }
    }
    own->taxon_p = txs_zeros(own->taxa->len);
    own->taxon_q = txs_zeros(own->taxa->len);
    own->cell_q = txs_zeros(own->p_values->len);
    txs_table_q_values((const double *)own->p_values->data, own->taxa->len, columns->len,
                       own->taxon_p, own->taxon_q, own->cell_q);
    return g_steal_pointer(&own);
}

static json_t *taxon_json(const void *source, size_t taxon)
{
    const table *own = source;
    json_t *arms = json_array();
    for (size_t k = 0; k < own->arms->len; k++) {
        size_t column = g_array_index(own->arms, size_t, k);
        if (own->cell_q[taxon * own->columns->len + column] <= own->view.fdr) {
            json_array_append(arms, json_object_get(column_at(own, column)->head, "name"));
        }
    }
    return json_pack("{s:s, s:s, s:o, s:o, s:b, s:o}", "taxon", own->taxa->pdata[taxon], "label",
                     own->labels->pdata[taxon], "p", txs_json_number(own->taxon_p[taxon]), "q",
                     txs_json_number(own->taxon_q[taxon]), "selected",
                     own->taxon_q[taxon] <= own->view.fdr, "arms", arms);
}

static json_t *contrast_json(const void *source, size_t index)
{
    const table *own = source;
    size_t column = g_array_index(own->arms, size_t, index);
    g_autoptr(GError) error = NULL;
    g_auto(txs_select_state) state;
    if (!txs_select_state_decode(&state, column_at(own, column)->selection, &error)) {
        return NULL;
    }
    txs_evidence *evidence = state.evidence;
    evidence->least_q = txs_zeros(evidence->num_taxa);
    for (size_t j = 0; j < evidence->num_taxa; j++) {
        evidence->least_q[j] = own->cell_q[cell_of(own, evidence->taxa[j], column)];
    }
    g_auto(txs_output) selection = {.result = json_copy(column_at(own, column)->head)};
    if (!txs_select_result_write(&selection, &state, own->view, (txs_control){0}, &error)) {
        return NULL;
    }
    json_object_set_new(
        selection.result, "methods",
        json_sprintf("%s %s", txs_json_get_text(selection.result, "methods"), table_methods));
    return txs_output_json(&selection);
}

static json_t *pattern_json(const table *own, size_t column)
{
    json_t *pattern = json_deep_copy(column_at(own, column)->head);
    const json_t *rows = json_object_get(pattern, "taxa");
    for (size_t k = 0; k < json_array_size(rows); k++) {
        json_t *row = json_array_get(rows, k);
        double q = own->cell_q[cell_of(own, txs_json_get_text(row, "taxon"), column)];
        json_object_del(row, "listing_p");
        txs_json_set_number(row, "q", q);
        json_object_set_new(row, "selected", json_boolean(q <= own->view.fdr));
    }
    return pattern;
}

static bool is_tested(const table *own, size_t column, txs_contrast_type type)
{
    return column_at(own, column)->type == type &&
           json_object_get(column_at(own, column)->head, "refusal") == NULL;
}

static json_t *patterns_json(const table *own, txs_contrast_type type)
{
    json_t *list = json_array();
    for (size_t c = 0; c < own->columns->len; c++) {
        if (is_tested(own, c, type)) {
            json_array_append_new(list, pattern_json(own, c));
        }
    }
    return list;
}

/* " `lead`: 3 for A, 0 for B." */
static void add_counts(GString *text, const table *own, txs_contrast_type type, const char *lead)
{
    size_t listed = 0;
    for (size_t c = 0; c < own->columns->len; c++) {
        size_t count = 0;
        for (size_t j = 0; j < own->taxa->len; j++) {
            count += own->cell_q[j * own->columns->len + c] <= own->view.fdr;
        }
        if (is_tested(own, c, type)) {
            g_string_append_printf(text, "%s%zu for %s", listed++ > 0 ? ", " : lead, count,
                                   txs_json_get_text(column_at(own, c)->head, "name"));
        }
    }
    g_string_append(text, listed > 0 ? "." : "");
}

static json_t *summary_json(const table *own)
{
    size_t selected = 0;
    for (size_t j = 0; j < own->taxa->len; j++) {
        selected += own->taxon_q[j] <= own->view.fdr;
    }
    const char *verb = own->causal ? "responded" : "changed or differed";
    const char *how = own->relative ? ", relative to the other taxa" : "";
    g_autoptr(GString) text = g_string_new(NULL);
    if (selected == 0) {
        return json_sprintf("None of the %u taxa could be shown to have %s in any arm, at a false "
                            "discovery rate of %g over the whole table.",
                            own->taxa->len, verb, own->view.fdr);
    }
    g_string_printf(text,
                    "%zu of %u taxa %s in at least one arm%s, at a false discovery rate of %g "
                    "over the whole table.",
                    selected, own->taxa->len, verb, how, own->view.fdr);
    add_counts(text, own, TXS_ARM, " Taxa by arm: ");
    add_counts(text, own, TXS_TREND, " Taxa with a trend over the doses: ");
    add_counts(text, own, TXS_INTERACTION, " Taxa with an interaction: ");
    return json_string(text->str);
}

static json_t *methods_json(const table *own, const json_t *result)
{
    const json_t *first = column_at(own, g_array_index(own->arms, size_t, 0))->head;
    g_autofree char *selection =
        txs_methods_finish(own->methods, own->view.fdr, own->view.confidence);
    return json_sprintf(
        "Each arm (%u in all) was analysed by itself, with its controls if it had any. For %s this "
        "was as follows; each other arm's own methods say where it differed. %s%s%s %s",
        own->arms->len, txs_json_get_text(first, "name"), selection,
        json_array_size(json_object_get(result, "trends")) > 0
            ? " A trend was the slope of the effects on the ranks of the doses, in one model of "
              "all "
              "doses."
            : "",
        json_array_size(json_object_get(result, "interactions")) > 0
            ? " An interaction was the effect of two interventions together less those of each "
              "alone, on the scale of the effects, in one model of the four arms."
            : "",
        table_methods);
}

bool txs_compare_result_write(txs_output *output, GPtrArray *columns, txs_select_view view,
                              GError **error)
{
    g_autoptr(table) own = table_new(columns, view, error);
    if (own == NULL) {
        return false;
    }
    if (own->arms->len == 0) {
        return txs_fail(error, TXS_ERROR_CORRUPT, "The stored comparison has no arm.");
    }
    txs_output_set_list(output, (txs_long_list){"taxa", own->taxa->len, taxon_json,
                                                g_rc_box_acquire(own), table_release, NULL});
    txs_output_set_list(output, (txs_long_list){"contrasts", own->arms->len, contrast_json,
                                                g_rc_box_acquire(own), table_release, NULL});
    json_object_update_new(output->result,
                           json_pack("{s:o, s:f, s:f, s:o, s:o}", "summary", summary_json(own),
                                     "fdr", view.fdr, "confidence", view.confidence, "trends",
                                     patterns_json(own, TXS_TREND), "interactions",
                                     patterns_json(own, TXS_INTERACTION)));
    json_object_set_new(output->result, "methods", methods_json(own, output->result));
    return true;
}

json_t *txs_compare_result_new(const GPtrArray *columns, GPtrArray *notices, GError **error)
{
    txs_warn_of_refusals(columns, notices);
    for (size_t k = 0; k < columns->len; k++) {
        const txs_table_column *column = columns->pdata[k];
        if (column->selection != NULL) {
            json_t *result = json_pack("{s:o}", "notices", txs_json_diagnostics(notices));
            static const char *const shared[] = {"scale", "step", "time_unit", "outcome"};
            for (size_t field = 0; field < G_N_ELEMENTS(shared); field++) {
                json_object_set(result, shared[field],
                                json_object_get(column->head, shared[field]));
            }
            txs_gather_warnings(columns, json_object_get(result, "notices"));
            return result;
        }
    }
    txs_obey_findings(notices, TXS_WARNING, NULL, error);
    return NULL;
}
