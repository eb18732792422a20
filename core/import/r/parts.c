#include "core/import/r/parts.h"

#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

enum {
    MAX_LIST_DEPTH = 2, /* a list of tables in a workspace */
    MAX_PARTS = 1000,
    MAX_ASSAYS = 32,
    SEARCHED_NAMES = 300,
};

static void part_clear(void *data)
{
    g_free(((txs_r_part *)data)->name);
}

static const txs_r_value *tree_or_null(const txs_r_value *value)
{
    return txs_r_inherits(value, "phylo") ? value : NULL;
}

static bool has_names(const txs_r_table *table)
{
    return table->values != NULL && table->names->length == table->num_columns &&
           table->row_names->length == table->num_rows;
}

static char *member_name(const char *owner, const txs_r_value *list, size_t index)
{
    const char *name = txs_r_item_name(list, index);
    g_autofree char *own = *name != '\0' ? g_strdup(name) : g_strdup_printf("%zu", index + 1);
    return *owner != '\0' ? g_strconcat(owner, "$", own, NULL) : g_steal_pointer(&own);
}

static void add_phyloseq(GArray *parts, txs_r_part part, const txs_r_value *object)
{
    const txs_r_value *counts = txs_r_attribute(object, "otu_table");
    part.table = txs_r_table_of(counts);
    part.taxa_in_rows = txs_r_number(txs_r_attribute(counts, "taxa_are_rows"), 0) != 0;
    part.samples = txs_r_table_of(txs_r_attribute(object, "sam_data"));
    part.taxonomy = txs_r_table_of(txs_r_attribute(object, "tax_table"));
    part.tree = tree_or_null(txs_r_attribute(object, "phy_tree"));
    part.left_out = txs_r_attribute(object, "refseq")->attributes != NULL ? "sequences" : NULL;
    part.name = g_strdup(part.name);
    g_array_append_val(parts, part);
}

static bool holds_counts(const txs_r_value *assay)
{
    const txs_r_value *values =
        txs_r_inherits(assay, "dgCMatrix") ? txs_r_attribute(assay, "x") : assay;
    bool whole = txs_r_is_numeric(values);
    for (size_t i = 0; whole && values->type == TXS_R_REAL && i < values->length; i++) {
        whole = !(txs_r_number(values, i) > floor(txs_r_number(values, i)));
    }
    return whole;
}

/* An experiment with ranges, such as a TreeSummarizedExperiment, keeps its rows' names and data
 * with those. */
static txs_r_table describe_rows(const txs_r_value *object)
{
    const txs_r_value *ranges = txs_r_attribute(object, "rowRanges");
    const txs_r_value *holders[] = {object, txs_r_attribute(ranges, "partitioning"),
                                    txs_r_attribute(ranges, "ranges")};
    txs_r_table rows = txs_r_table_of(
        txs_r_attribute(ranges->attributes != NULL ? ranges : object, "elementMetadata"));
    for (size_t i = 0; i < G_N_ELEMENTS(holders); i++) {
        const txs_r_value *names = txs_r_attribute(holders[i], "NAMES");
        rows.row_names = i == 0 || names->length > 0 ? names : rows.row_names;
    }
    return rows;
}

static void add_experiment(GArray *parts, txs_r_part part, const txs_r_value *object,
                           const txs_r_value *assays)
{
    const txs_r_value *trees = txs_r_attribute(object, "rowTree");
    part.taxa_in_rows = true;
    part.samples = txs_r_table_of(txs_r_attribute(object, "colData"));
    part.taxonomy = describe_rows(object);
    part.tree = trees->length == 1 ? tree_or_null(txs_r_at(trees, 0)) : NULL;
    part.links = txs_r_table_of(txs_r_attribute(object, "rowLinks"));
    part.left_out = trees->length > 1                                             ? "several trees"
                    : txs_r_attribute(object, "referenceSeq")->attributes != NULL ? "sequences"
                                                                                  : NULL;
    size_t count = MIN(assays->length, MAX_ASSAYS);
    bool counted[MAX_ASSAYS];
    size_t num_counted = 0;
    for (size_t k = 0; k < count; k++) {
        counted[k] = count == 1 || holds_counts(txs_r_at(assays, k));
        num_counted += counted[k];
    }
    for (size_t k = 0; k < count && part.samples.values != NULL; k++) {
        txs_r_part assay = part;
        assay.table = txs_r_table_of(txs_r_at(assays, k));
        assay.table.row_names = part.taxonomy.row_names;
        assay.table.names = part.samples.row_names;
        assay.derived = num_counted == 1 && !counted[k];
        if (has_names(&assay.table) && !txs_r_is_frame(&assay.table)) {
            assay.name = count > 1 ? member_name(part.name, assays, k) : g_strdup(part.name);
            g_array_append_val(parts, assay);
        }
    }
}

static void add_parts(GArray *parts, const char *name, const txs_r_value *value,
                      const txs_r_value *owner, int depth)
{
    txs_r_part part = {.name = (char *)name, .owner = owner, .study = true};
    txs_r_table counts = txs_r_table_of(txs_r_attribute(value, "otu_table"));
    const txs_r_value *assays =
        txs_r_attribute(txs_r_attribute(txs_r_attribute(value, "assays"), "data"), "listData");
    txs_r_table table = txs_r_table_of(value);
    if (has_names(&counts) && !txs_r_is_frame(&counts)) {
        add_phyloseq(parts, part, value);
    } else if (assays->length > 0) {
        add_experiment(parts, part, value, assays);
    } else if (tree_or_null(value) != NULL || txs_r_is_frame(&table) || has_names(&table)) {
        part = (txs_r_part){g_strdup(name), owner, table, .tree = tree_or_null(value)};
        g_array_append_val(parts, part);
    } else if (value->type == TXS_R_LIST && depth < MAX_LIST_DEPTH) {
        for (size_t i = 0; i < value->length && parts->len < MAX_PARTS; i++) {
            g_autofree char *inner = member_name(name, value, i);
            add_parts(parts, inner, value->items[i], value, depth + 1);
        }
    }
}

const txs_r_table *txs_r_part_table(const txs_r_part *part, txs_input_kind kind)
{
    return !part->study || kind == TXS_INPUT_ABUNDANCE ? &part->table
           : kind == TXS_INPUT_TAXONOMY                ? &part->taxonomy
                                                       : &part->samples;
}

static size_t count_named(const txs_r_table *table, bool (*usual)(const char *name))
{
    size_t count = 0;
    for (size_t c = 0;
         table->names->type == TXS_R_TEXT && c < MIN(table->names->length, SEARCHED_NAMES); c++) {
        count += usual(txs_r_text(table->names, c, NULL));
    }
    return count;
}

static bool names_taxonomy(const char *name)
{
    return txs_rank_letter(name) != '\0' || txs_names_lineage(name) || txs_names_level(name);
}

txs_r_fit txs_r_part_fit(const txs_r_part *part, txs_input_kind kind)
{
    const txs_r_table *table = txs_r_part_table(part, kind);
    if (kind == TXS_INPUT_TREE ? part->tree == NULL : table->values == NULL) {
        return TXS_R_UNFIT;
    }
    if (part->study || kind == TXS_INPUT_TREE) {
        return part->derived ? TXS_R_POSSIBLE : TXS_R_CERTAIN;
    }
    size_t numeric = txs_r_count_numeric(table);
    size_t roles =
        MIN(count_named(table, txs_names_subject), 1) +
        MIN(count_named(table, txs_names_time) + count_named(table, txs_names_occasion), 1);
    size_t ranks = count_named(table, names_taxonomy);
    bool likely = false;
    if (kind == TXS_INPUT_ABUNDANCE) {
        likely = roles == 0 && 2 * numeric > table->num_columns - ranks;
    } else if (kind == TXS_INPUT_TAXONOMY) {
        likely = roles < 2 && 2 * numeric <= table->num_columns && ranks > 0;
    } else if (kind == TXS_INPUT_SAMPLES) {
        likely = roles == 2;
    }
    return likely ? TXS_R_LIKELY : TXS_R_POSSIBLE;
}

static const txs_r_part *choose(const GArray *parts, const txs_upload *upload, GError **error)
{
    g_autoptr(GPtrArray) fitting = g_ptr_array_new();
    g_autoptr(GPtrArray) tied = g_ptr_array_new();
    const txs_r_part *chosen = NULL;
    txs_r_fit best = TXS_R_POSSIBLE;
    for (guint k = 0; k < parts->len; k++) {
        const txs_r_part *part = &g_array_index(parts, txs_r_part, k);
        txs_r_fit fit = txs_r_part_fit(part, upload->kind);
        if (fit == TXS_R_UNFIT) {
            continue;
        }
        if (g_strcmp0(part->name, upload->sheet) == 0 || *part->name == '\0') {
            return part;
        }
        g_ptr_array_add(fitting, part->name);
        g_ptr_array_set_size(tied, fit > best ? 0 : (int)tied->len);
        best = MAX(best, fit);
        chosen = fit == best && tied->len == 0 ? part : chosen;
        if (fit == best) {
            g_ptr_array_add(tied, part->name);
        }
    }
    if (chosen == NULL && upload->field == NULL && parts->len > 0) {
        return &g_array_index(parts, txs_r_part, 0); /* A preview takes a tree too. */
    }
    if (chosen == NULL) {
        txs_add_fault(error, (txs_place){.file = upload->name}, "unsupported_format",
                      "%s is an R data file, but holds no %s. Save one with saveRDS.", upload->name,
                      upload->kind == TXS_INPUT_TREE
                          ? "tree of the class phylo"
                          : "data frame, matrix with names, phyloseq object, or "
                            "SummarizedExperiment whose rows and columns have names");
    } else if (upload->sheet != NULL) {
        txs_ask_for_sheet(upload, "unknown_sheet", "has no object of that name", fitting, error);
    } else if (tied->len > 1 && upload->field != NULL) {
        txs_ask_for_sheet(upload, "ambiguous_sheet", "holds several objects that could be meant",
                          tied, error);
    } else {
        return chosen;
    }
    return NULL;
}

txs_r_file *txs_r_open(GBytes *bytes, const txs_upload *upload, txs_budget *budget, GError **error)
{
    g_autoptr(txs_r_file) file = g_new0(txs_r_file, 1);
    file->parts = g_array_new(FALSE, FALSE, sizeof(txs_r_part));
    g_array_set_clear_func(file->parts, part_clear);
    file->data = txs_r_parse(bytes, upload, budget, error);
    if (file->data == NULL) {
        return NULL;
    }
    add_parts(file->parts, "", file->data->value, NULL, 0);
    file->chosen = choose(file->parts, upload, error);
    return file->chosen != NULL ? g_steal_pointer(&file) : NULL;
}

void txs_r_file_free(txs_r_file *file)
{
    g_array_unref(file->parts);
    g_clear_pointer(&file->data, txs_r_data_free);
    g_free(file);
}
