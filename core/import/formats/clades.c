/* Tables that list each clade beside its own parts, and so count every read once per rank; and
 * HUMAnN's, which list each function beside its share in each species. */
#include "core/base/diagnostic.h"
#include "core/import/formats/formats.h"
#include "core/import/text/lineage.h"
#include "core/import/text/roles.h"

#include <math.h>
#include <string.h>

#define NO_PARENT G_MAXUINT
/* Of a sample: MetaPhlAn rounds its shares and then scales them, which hides how coarse they are.
 */
#define HIDDEN_ROUNDING 1e-6

enum {
    NO_LEVEL = -1,
    SPECIES = 7,
    MANY_PARENTS = 5, /* that do not all cover their parts by chance */
    MAX_DECIMALS = 8,
    SAMPLED_VALUES = 10000,
};

static const char sums[] = "sums of other taxa";

typedef struct {
    int level;    /* the place of its rank in TXS_RANK_LETTERS or, without prefixes, its depth */
    guint parent; /* the nearest clade above it that the table lists */
    guint children;
    double total;
    double parts;
} clade;

typedef struct {
    txs_side side;
    const GPtrArray *paths;
    clade *clades;
    bool ranked; /* whether the levels are the usual ranks */
    bool barred;
    size_t nested;   /* the clades with a name above their own */
    size_t attached; /* those of them whose direct parent is listed */
} tree;

static void tree_clear(tree *stack)
{
    g_clear_pointer(&stack->clades, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tree, tree_clear)

static char *last_divider(const char *path)
{
    char *bar = strrchr(path, '|');
    return bar != NULL ? bar : strrchr(path, ';');
}

static int rank_of(const char *path)
{
    const char *letters = TXS_RANK_LETTERS;
    const char *divider = last_divider(path);
    const char *name = divider != NULL ? divider + 1 + (divider[1] == ' ') : path;
    return txs_has_rank_prefix(name) && txs_rank_name(*name) != NULL
               ? (int)(strchr(letters, *name) - letters)
               : NO_LEVEL;
}

/* Without prefixes, a clade's level is its depth, which is its rank too if the top is a domain. */
static void level_by_depth(tree *stack)
{
    int deepest = 0;
    stack->ranked = false;
    for (guint i = 0; i < stack->paths->len; i++) {
        const char *path = stack->paths->pdata[i];
        int depth = 1;
        for (const char *at = path;
             (at = strpbrk(at, ";|")) != NULL && depth < TXS_MAX_LINEAGE_DEPTH; at++) {
            depth++;
        }
        stack->clades[i].level = *path != '\0' ? depth : NO_LEVEL;
        stack->ranked |= depth == 1 && txs_is_domain(path);
        deepest = MAX(deepest, depth);
    }
    stack->ranked &= deepest <= SPECIES;
}

/* False if the paths cannot be a tree's: they repeat, or none has a rank or a name above it. */
static bool grow_tree(const txs_matrix *matrix, tree *stack)
{
    const GPtrArray *paths = stack->paths;
    size_t with_rank = 0;
    for (guint i = 0; i < paths->len; i++) {
        with_rank += rank_of(paths->pdata[i]) != NO_LEVEL;
        stack->nested += last_divider(paths->pdata[i]) != NULL;
    }
    if (with_rank + stack->nested == 0) {
        return false;
    }
    stack->clades = g_new(clade, paths->len);
    g_autoptr(GHashTable) places = txs_name_table_new();
    size_t repeats = 0;
    for (guint i = 0; i < paths->len; i++) {
        stack->clades[i] = (clade){.level = rank_of(paths->pdata[i]), .parent = NO_PARENT};
        repeats += !g_hash_table_insert(places, paths->pdata[i], &stack->clades[i]);
    }
    if (20 * repeats > paths->len) {
        return false;
    }
    stack->ranked = with_rank > 0;
    if (!stack->ranked) {
        level_by_depth(stack);
    }
    for (size_t i = 0; i < matrix->num_entries; i++) {
        stack->clades[matrix->entries[i].at[stack->side]].total += matrix->entries[i].value;
    }
    g_autoptr(GString) above = g_string_new(NULL);
    for (guint i = 0; i < paths->len; i++) {
        clade *parent = NULL;
        char *divider = last_divider(g_string_assign(above, paths->pdata[i])->str);
        for (int steps = 0; divider != NULL && parent == NULL && steps < TXS_MAX_LINEAGE_DEPTH;
             steps++) {
            bool bar = *divider == '|';
            *divider = '\0';
            parent = g_hash_table_lookup(places, above->str);
            stack->barred |= parent != NULL && bar;
            stack->attached += parent != NULL && steps == 0;
            divider = last_divider(above->str);
        }
        if (parent != NULL) {
            stack->clades[i].parent = (guint)(parent - stack->clades);
            parent->parts += stack->clades[i].total;
            parent->children++;
        }
    }
    return true;
}

/* A short lineage may instead hold just the reads that were resolved no further. It is a sum only
 * if it is at least as large as its parts, throughout the table. */
static bool is_stacked(const txs_matrix *matrix, const tree *stack)
{
    size_t parents = 0;
    size_t covering = 0;
    size_t equal = 0;
    for (guint i = 0; i < stack->paths->len; i++) {
        const clade *item = &stack->clades[i];
        if (item->parts > 0) {
            parents++;
            covering += item->total >= 0.99 * item->parts;
            equal += fabs(item->total - item->parts) <= 0.01 * item->parts;
        }
    }
    if (matrix->clades || parents == 0 || 10 * covering < 9 * parents) {
        return matrix->clades;
    }
    /* The lineages of ASVs are nested too, but seldom without gaps and never by NCBI's ids. */
    bool whole_tree =
        matrix->tax_ids || 10 * stack->attached >= 9 * stack->nested || 2 * equal > parents + 2;
    return stack->barred ||
           (whole_tree && (equal > 0 || (matrix->tax_ids && parents >= MANY_PARENTS)));
}

/* Whether names of several ranks stand side by side without lineages, and each rank adds up to
 * about what the one above it does. */
static bool is_stacked_by_name(const tree *stack)
{
    double totals[sizeof TXS_RANK_LETTERS] = {0};
    for (guint i = 0; stack->nested == 0 && i < stack->paths->len; i++) {
        if (stack->clades[i].level != NO_LEVEL) {
            totals[stack->clades[i].level] += stack->clades[i].total;
        }
    }
    double above = 0;
    size_t alike = 0;
    for (size_t level = 0; level < G_N_ELEMENTS(totals); level++) {
        if (above > 0 && totals[level] > 1.01 * above && alike == 0) {
            return false;
        }
        alike += above > 0 && totals[level] >= 0.8 * above;
        above = totals[level] > 0 ? totals[level] : above;
    }
    return alike > 0;
}

/* Lists the levels in the matrix. Returns the one asked for; by default the deepest above strains.
 */
static int choose_level(txs_matrix *matrix, const tree *stack, const char *asked, const char **name)
{
    bool present[TXS_MAX_LINEAGE_DEPTH + 1] = {false};
    for (guint i = 0; i < stack->paths->len; i++) {
        present[MAX(stack->clades[i].level, 0)] |= stack->clades[i].level != NO_LEVEL;
    }
    int chosen = NO_LEVEL;
    for (int level = 0; level <= TXS_MAX_LINEAGE_DEPTH; level++) {
        if (!present[level]) {
            continue;
        }
        g_autofree char *numbered = g_strdup_printf("level%d", level);
        const char *rank = stack->ranked ? txs_rank_name(TXS_RANK_LETTERS[level])
                                         : txs_keep_text(matrix->store, numbered);
        g_ptr_array_add(matrix->levels, (char *)rank);
        if (asked != NULL ? txs_name_is(asked, rank) ||
                                (stack->ranked && txs_rank_letter(asked) == TXS_RANK_LETTERS[level])
                          : !stack->ranked || level <= SPECIES || chosen == NO_LEVEL) {
            chosen = level;
            *name = rank;
        }
    }
    return chosen;
}

/* The last decimal place that the values are written to; 0 for counts, which are exact. */
static double find_rounding(const txs_matrix *matrix)
{
    int decimals = 0;
    double power = 1;
    for (size_t i = 0; i < MIN(matrix->num_entries, SAMPLED_VALUES); i++) {
        double value = matrix->entries[i].value;
        for (; decimals < MAX_DECIMALS && fabs(value * power - round(value * power)) > 1e-4;
             decimals++) {
            power *= 10;
        }
    }
    return decimals > 0 ? 1 / power : 0;
}

/* The indices of the entries, by sample; `ends` gets where each sample's stop. */
static uint32_t *order_by_sample(const txs_matrix *matrix, txs_side side, size_t *ends)
{
    for (size_t i = 0; i < matrix->num_entries; i++) {
        ends[matrix->entries[i].at[side] + 1]++;
    }
    for (guint s = 0; s < matrix->ids[side]->len; s++) {
        ends[s + 1] += ends[s];
    }
    uint32_t *order = g_new(uint32_t, matrix->num_entries);
    for (size_t i = 0; i < matrix->num_entries; i++) {
        order[ends[matrix->entries[i].at[side]]++] = (uint32_t)i;
    }
    return order;
}

/* For each entry, what is left of it beyond its parts. `wholes` gets each sample's largest. */
static double *find_rests(const txs_matrix *matrix, const tree *stack, double *wholes)
{
    txs_side samples = txs_other_side(stack->side);
    g_autofree size_t *ends = g_new0(size_t, matrix->ids[samples]->len + 1);
    g_autofree uint32_t *order = order_by_sample(matrix, samples, ends);
    g_autofree double *parts = g_new0(double, stack->paths->len);
    double *rests = g_new(double, matrix->num_entries);
    for (size_t s = 0, start = 0; s < matrix->ids[samples]->len; start = ends[s++]) {
        for (size_t k = start; k < ends[s]; k++) {
            const txs_entry *entry = &matrix->entries[order[k]];
            wholes[s] = MAX(wholes[s], entry->value);
            guint parent = stack->clades[entry->at[stack->side]].parent;
            if (parent != NO_PARENT) {
                parts[parent] += entry->value;
            }
        }
        for (size_t k = start; k < ends[s]; k++) {
            const txs_entry *entry = &matrix->entries[order[k]];
            rests[order[k]] = entry->value - parts[entry->at[stack->side]];
        }
        for (size_t k = start; k < ends[s]; k++) {
            guint parent = stack->clades[matrix->entries[order[k]].at[stack->side]].parent;
            if (parent != NO_PARENT) {
                parts[parent] = 0;
            }
        }
    }
    return rests;
}

/* Takes from each clade what its parts hold. What rounding alone could leave becomes zero. Whole
 * numbers were rounded, as Bracken's are, if no clade at all has more left than that. */
static void subtract_parts(txs_matrix *matrix, const tree *stack)
{
    txs_side samples = txs_other_side(stack->side);
    g_autofree double *wholes = g_new0(double, matrix->ids[samples]->len);
    g_autofree double *rests = find_rests(matrix, stack, wholes);
    double rounding = find_rounding(matrix);
    bool estimated = rounding == 0;
    for (size_t i = 0; estimated && i < matrix->num_entries; i++) {
        guint children = stack->clades[matrix->entries[i].at[stack->side]].children;
        estimated = children == 0 || rests[i] <= children;
    }
    txs_loss *loss = txs_matrix_loss(matrix, sums);
    for (size_t i = 0; i < matrix->num_entries; i++) {
        txs_entry *entry = &matrix->entries[i];
        guint children = stack->clades[entry->at[stack->side]].children;
        double slack = rounding > 0 ? rounding * (children + 1) / 2 +
                                          HIDDEN_ROUNDING * wholes[entry->at[samples]]
                       : estimated ? children
                                   : 0;
        double rest = children > 0 && rests[i] <= slack ? 0 : rests[i];
        loss->total += entry->value - rest;
        entry->value = rest;
    }
}

/* Links each clade down to `level` to the nearest such clade above it, and marks them. A deeper
 * one stays too if nothing above it does. */
static bool *prune(tree *stack, int level)
{
    guint count = stack->paths->len;
    bool *keep = g_new(bool, count);
    g_autofree guint *parents = g_new(guint, count);
    for (guint i = 0; i < count; i++) {
        guint up = stack->clades[i].parent;
        bool top = true;
        for (; up != NO_PARENT &&
               (stack->clades[up].level == NO_LEVEL || stack->clades[up].level > level);
             up = stack->clades[up].parent) {
            top &= stack->clades[up].level == NO_LEVEL;
        }
        int own = stack->clades[i].level;
        keep[i] = own != NO_LEVEL && (own <= level || (up == NO_PARENT && top));
        parents[i] = keep[i] ? up : NO_PARENT;
        stack->clades[i].children = 0;
    }
    for (guint i = 0; i < count; i++) {
        stack->clades[i].parent = parents[i];
        if (parents[i] != NO_PARENT) {
            stack->clades[parents[i]].children++;
        }
    }
    return keep;
}

static void keep_level(txs_matrix *matrix, tree *stack, int level, const char *name,
                       GPtrArray *notices)
{
    guint count = stack->paths->len;
    const GPtrArray *ids = matrix->ids[stack->side];
    g_autoptr(GPtrArray) unranked = g_ptr_array_new();
    g_autofree bool *placed = g_new(bool, count);
    for (guint i = 0; i < count; i++) {
        const clade *item = &stack->clades[i];
        placed[i] = item->level != NO_LEVEL || item->parent != NO_PARENT || item->children > 0;
        if (!placed[i]) {
            g_ptr_array_add(unranked, ids->pdata[i]);
        }
    }
    g_autofree bool *keep = prune(stack, level);
    subtract_parts(matrix, stack);
    g_autofree bool *holds = g_new0(bool, count);
    size_t num_entries = 0;
    for (size_t i = 0; i < matrix->num_entries; i++) {
        holds[matrix->entries[i].at[stack->side]] |= matrix->entries[i].value != 0;
        matrix->entries[num_entries] = matrix->entries[i];
        num_entries += matrix->entries[i].value != 0;
    }
    matrix->num_entries = num_entries;
    guint at_level = 0;
    guint above = 0;
    for (guint i = 0, k = 0; i < count; i++) {
        bool kept = keep[i] && (stack->clades[i].level == level || holds[i]);
        at_level += kept && stack->clades[i].level == level;
        above += kept && stack->clades[i].level != level;
        keep[k] = kept;
        k += placed[i];
    }
    txs_diagnose(notices, TXS_NOTE, (txs_place){.field = "level", .file = matrix->name},
                 "level_chosen",
                 "The file stacks several ranks. The level %s was read (%u of %u "
                 "clades); another can be chosen.",
                 name, at_level, count);
    if (above > 0) {
        txs_note_file(
            notices, matrix->name, "unresolved_kept",
            "Reads that stop above the level %s were kept, each under its last clade (%u).", name,
            above);
    }
    txs_note_names(notices, matrix->name, "unranked_dropped", unranked,
                   "Entries without a rank were dropped");
    txs_matrix_keep(matrix, stack->side, placed, "unassigned reads");
    txs_matrix_keep(matrix, stack->side, keep, sums);
}

/* Without lineages, nothing tells which reads stop above a level, so the user must choose it. */
static bool keep_named_level(txs_matrix *matrix, const tree *stack, const char *asked, int level,
                             GError **error)
{
    if (asked == NULL) {
        g_ptr_array_add(matrix->levels, TXS_ALL_LEVELS);
        txs_add_fault(error, (txs_place){.field = "level", .file = matrix->name}, "stacked_ranks",
                      "%s lists taxa of several ranks, which seem to count the same reads. Choose "
                      "the rank to read, or all if no taxon includes another.",
                      matrix->name);
        txs_offer_names(*error, matrix->levels);
        return false;
    }
    g_autofree bool *keep = g_new(bool, stack->paths->len);
    for (guint i = 0; i < stack->paths->len; i++) {
        keep[i] = stack->clades[i].level == level;
    }
    txs_matrix_keep(matrix, stack->side, keep, "other levels");
    return true;
}

static bool is_stratum(const char *id)
{
    const char *bar = strrchr(id, '|');
    return bar != NULL && bar == strchr(id, '|') && !txs_has_rank_prefix(id) &&
           (strcmp(bar + 1, "unclassified") == 0 || g_str_has_prefix(bar + 1, "g__") ||
            g_str_has_prefix(bar + 1, "s__") || g_str_has_prefix(bar + 1, "t__"));
}

/* A table of strata alone counts nothing twice, and stays. */
static bool drop_strata(txs_matrix *matrix, txs_side side, GPtrArray *notices)
{
    const GPtrArray *ids = matrix->ids[side];
    g_autoptr(GHashTable) functions = txs_name_table_new();
    g_autofree bool *keep = g_new(bool, ids->len);
    size_t strata = 0;
    for (guint i = 0; i < ids->len; i++) {
        keep[i] = !is_stratum(ids->pdata[i]);
        strata += !keep[i];
    }
    for (guint i = 0; strata > 0 && i < ids->len; i++) {
        g_hash_table_add(functions, ids->pdata[i]);
    }
    bool totalled = false;
    for (guint i = 0; i < ids->len && !totalled; i++) {
        g_autofree char *function =
            !keep[i] ? g_strndup(ids->pdata[i], strcspn(ids->pdata[i], "|")) : NULL;
        totalled = function != NULL && g_hash_table_contains(functions, function);
    }
    if (totalled) {
        txs_note_file(
            notices, matrix->name, "strata_dropped",
            "The totals of the functions were read, without their shares by species (%zu).",
            strata);
        txs_matrix_keep(matrix, side, keep, "shares by species");
        matrix->format = "humann";
        matrix->sample_side = txs_other_side(side);
    }
    return totalled;
}

bool txs_matrix_unstack(txs_matrix *matrix, const char *level, GPtrArray *notices, GError **error)
{
    if (g_strcmp0(level, TXS_ALL_LEVELS) == 0) {
        return true;
    }
    const tree candidates[] = {{.side = TXS_ROWS, .paths = matrix->ids[TXS_ROWS]},
                               {.side = TXS_COLUMNS, .paths = matrix->ids[TXS_COLUMNS]},
                               {.side = matrix->lineage_side, .paths = matrix->lineages}};
    bool functions =
        drop_strata(matrix, TXS_ROWS, notices) || drop_strata(matrix, TXS_COLUMNS, notices);
    for (size_t i = 0; i < G_N_ELEMENTS(candidates) && !functions; i++) {
        g_auto(tree) stack = candidates[i];
        if (stack.side == matrix->sample_side || !grow_tree(matrix, &stack)) {
            continue;
        }
        bool linked = is_stacked(matrix, &stack);
        if (!linked && !is_stacked_by_name(&stack)) {
            continue;
        }
        const char *name = NULL;
        int chosen = choose_level(matrix, &stack, level, &name);
        if (chosen == NO_LEVEL) {
            break;
        }
        matrix->sample_side = txs_other_side(stack.side);
        if (!linked) {
            return keep_named_level(matrix, &stack, level, chosen, error);
        }
        matrix->format =
            txs_is_one_of(matrix->format, "text xlsx") && stack.paths != matrix->lineages
                ? "metaphlan"
                : matrix->format;
        matrix->unstacked = true;
        keep_level(matrix, &stack, chosen, name, notices);
        return true;
    }
    return level == NULL || txs_matrix_refuse_level(matrix, level, error);
}
