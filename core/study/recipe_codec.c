/* The stored form of a recipe: a record whose fields are named after those of txs_recipe. */
#include "core/study/clades.h"
#include "core/study/prepare.h"

enum {
    RECIPE_VERSION = 2,
    INPUT_FIELDS = 5 /* continuous, rest, scale, min, max */
};

static void put_encoding(GVariantDict *record, const txs_encoding *encoding, size_t c)
{
    txs_record_put_text(record, txs_item_field("encodings", c, "name").text, encoding->name);
    txs_record_put_size(record, txs_item_field("encodings", c, "width").text, encoding->width);
    txs_record_put_number(record, txs_item_field("encodings", c, "scale").text, encoding->scale);
    txs_record_put_numbers(record, txs_item_field("encodings", c, "centres").text,
                           encoding->centres, encoding->width);
    if (encoding->levels != NULL) {
        size_t count = g_strv_length(encoding->levels);
        txs_record_put_size(record, txs_item_field("encodings", c, "num_levels").text, count);
        txs_record_put_texts(record, txs_item_field("encodings", c, "levels").text,
                             encoding->levels, count);
    }
}

GBytes *txs_recipe_encode(const txs_recipe *recipe)
{
    GVariantDict *record = txs_record_new("recipe", RECIPE_VERSION);
    txs_record_put_text(record, "scale", txs_scale_names[recipe->scale]);
    txs_record_put_text(record, "transform", txs_transform_names[recipe->transform]);
    txs_record_put_text(record, "interpolation", txs_interpolation_names[recipe->interpolation]);
    txs_record_put_number(record, "step", recipe->step);
    txs_record_put_text(record, "rank", recipe->rank);
    if (recipe->parents != NULL) {
        txs_record_put_indices(record, "parents", recipe->parents, recipe->num_taxa);
    }
    txs_record_put_size(record, "num_taxa", recipe->num_taxa);
    txs_record_put_texts(record, "taxa", recipe->taxa, recipe->num_taxa);
    txs_record_put_texts(record, "labels", recipe->labels, recipe->num_taxa);
    txs_record_put_numbers(record, "log_references", recipe->log_references, recipe->num_taxa);
    txs_record_put_number(record, "log_centre", recipe->log_centre);
    txs_record_put_number(record, "unit", recipe->unit);
    txs_record_put_number(record, "thinned_depth", recipe->thinned_depth);
    txs_record_put_number(record, "least_reads", recipe->least_reads);
    txs_record_put_size(record, "log_ratios", recipe->log_ratios);
    txs_record_put_list(record, "excluded_taxa", recipe->excluded_taxa);
    txs_record_put_list(record, "excluded_samples", recipe->excluded_samples);
    txs_record_put_size(record, "num_interventions", recipe->num_interventions);
    txs_record_put_texts(record, "interventions", recipe->interventions, recipe->num_interventions);
    for (size_t d = 0; d < recipe->num_interventions; d++) {
        const txs_input *input = &recipe->inputs[d];
        double values[] = {input->continuous, input->rest, input->scale, input->min, input->max};
        txs_record_put_numbers(record, txs_item_field("inputs", d, "values").text, values,
                               INPUT_FIELDS);
    }
    txs_record_put_size(record, "num_encodings", recipe->num_encodings);
    for (size_t c = 0; c < recipe->num_encodings; c++) {
        put_encoding(record, &recipe->encodings[c], c);
    }
    return txs_record_finish(record);
}

static void read_encoding(txs_reader *reader, txs_encoding *encoding, size_t c)
{
    encoding->name = txs_reader_text(reader, txs_item_field("encodings", c, "name").text);
    encoding->width = txs_reader_size(reader, txs_item_field("encodings", c, "width").text);
    encoding->scale = txs_reader_number(reader, txs_item_field("encodings", c, "scale").text);
    encoding->centres =
        txs_reader_numbers(reader, txs_item_field("encodings", c, "centres").text, encoding->width);
    txs_field_name levels = txs_item_field("encodings", c, "levels");
    if (txs_reader_has(reader, levels.text)) {
        size_t count = txs_reader_size(reader, txs_item_field("encodings", c, "num_levels").text);
        encoding->levels = txs_reader_texts(reader, levels.text, count);
    } else {
        reader->damaged |= encoding->width != 1;
    }
}

txs_recipe *txs_recipe_decode(GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, "recipe", RECIPE_VERSION, error)) {
        return NULL;
    }
    g_autoptr(txs_recipe) recipe = g_new0(txs_recipe, 1);
    recipe->scale = (txs_scale)txs_reader_choice(&reader, "scale", txs_scale_names);
    recipe->transform = (txs_transform)txs_reader_choice(&reader, "transform", txs_transform_names);
    recipe->interpolation =
        (txs_interpolation)txs_reader_choice(&reader, "interpolation", txs_interpolation_names);
    recipe->step = txs_reader_number(&reader, "step");
    recipe->rank = txs_reader_optional_text(&reader, "rank");
    recipe->num_taxa = txs_reader_size(&reader, "num_taxa");
    recipe->taxa = txs_reader_texts(&reader, "taxa", recipe->num_taxa);
    recipe->labels = txs_reader_texts(&reader, "labels", recipe->num_taxa);
    recipe->parents =
        txs_reader_has(&reader, "parents") ? txs_parents_read(&reader, recipe->num_taxa) : NULL;
    recipe->log_references = txs_reader_numbers(&reader, "log_references", recipe->num_taxa);
    recipe->log_centre = txs_reader_number(&reader, "log_centre");
    recipe->unit = txs_reader_number(&reader, "unit");
    recipe->thinned_depth = txs_reader_number(&reader, "thinned_depth");
    recipe->least_reads = txs_reader_number(&reader, "least_reads");
    recipe->log_ratios = txs_reader_size(&reader, "log_ratios") != 0;
    recipe->excluded_taxa = txs_reader_list(&reader, "excluded_taxa");
    recipe->excluded_samples = txs_reader_list(&reader, "excluded_samples");
    recipe->num_interventions = txs_reader_item_count(&reader, "num_interventions");
    recipe->interventions = txs_reader_texts(&reader, "interventions", recipe->num_interventions);
    recipe->inputs = g_new0(txs_input, recipe->num_interventions);
    for (size_t d = 0; d < recipe->num_interventions; d++) {
        g_autofree double *values =
            txs_reader_numbers(&reader, txs_item_field("inputs", d, "values").text, INPUT_FIELDS);
        if (values != NULL) {
            recipe->inputs[d] =
                (txs_input){values[0] != 0, values[1], values[2], values[3], values[4]};
        }
    }
    recipe->num_encodings = txs_reader_item_count(&reader, "num_encodings");
    recipe->encodings = g_new0(txs_encoding, recipe->num_encodings);
    for (size_t c = 0; c < recipe->num_encodings; c++) {
        read_encoding(&reader, &recipe->encodings[c], c);
        recipe->encodings[c].column = recipe->num_columns;
        recipe->num_columns += recipe->encodings[c].width;
    }
    return txs_reader_check(&reader, error) ? g_steal_pointer(&recipe) : NULL;
}
