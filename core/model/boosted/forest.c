#include "core/model/boosted/forest.h"

#include <math.h>
#include <string.h>
#include <xgboost/c_api.h>

typedef struct {
    uint32_t feature;
    uint32_t skip;
    double value;
} tree_node;

typedef struct {
    const txs_rows *rows;
    const txs_sources *sources;
    txs_growth growth;
    txs_control control;
    txs_forest *forest;
    /* A matrix keeps its binned form from one booster to the next, but cannot serve two at once.
     * So if taxa share their features, one is built per worker and passed on through this list. */
    GPtrArray *idle_matrices;
    GArray **nodes; /* [taxon], of tree_node */
    GMutex lock;    /* guards the list */
} nursery;

/* xgboost's own message holds a stack trace and paths, so only the log gets its first line. */
static bool succeeded(int status, GError **error)
{
    if (status == 0) {
        return true;
    }
    const char *message = XGBGetLastError();
    g_message("xgboost: %.*s", (int)strcspn(message, "\n"), message);
    return txs_fail(error, TXS_ERROR_INTERNAL, "xgboost could not train on this data.");
}

static bool configure(BoosterHandle booster, txs_growth growth, GError **error)
{
    const struct {
        const char *name;
        double value;
    } parameters[] = {
        {"nthread", 1},
        {"verbosity", 0},
        {"base_score", 0},
        {"max_depth", (double)growth.max_depth},
        {"max_bin", (double)growth.bins},
        {"eta", growth.eta},
        {"min_child_weight", growth.min_child_weight},
        {"lambda", growth.lambda},
    };
    int status = XGBoosterSetParam(booster, "tree_method", "hist");
    for (size_t i = 0; i < G_N_ELEMENTS(parameters) && status == 0; i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_formatd(text, sizeof text, "%.9g", parameters[i].value);
        status = XGBoosterSetParam(booster, parameters[i].name, text);
    }
    return succeeded(status, error);
}

/* Reads a subtree of xgboost's text dump, which has a line per node in preorder, with all digits:
 * "0:[f3<0.5] yes=1,no=2,missing=1" or "1:leaf=0.25". Returns the text after it, or NULL. */
static const char *read_subtree(const char *text, GArray *nodes)
{
    text = strchr(text, ':');
    if (text != NULL && strncmp(text, ":leaf=", 6) == 0) {
        char *end = NULL;
        tree_node leaf = {TXS_LEAF, 0, (float)g_ascii_strtod(text + 6, &end)};
        g_array_append_val(nodes, leaf);
        return end;
    }
    if (text == NULL || strncmp(text, ":[f", 3) != 0) {
        return NULL;
    }
    char *end = NULL;
    tree_node split = {.feature = (uint32_t)g_ascii_strtoull(text + 3, &end, 10)};
    if (*end != '<') {
        return NULL;
    }
    split.value = (float)g_ascii_strtod(end + 1, &end);
    guint place = nodes->len;
    g_array_append_val(nodes, split);
    text = read_subtree(end, nodes);
    g_array_index(nodes, tree_node, place).skip = nodes->len - place;
    return text != NULL ? read_subtree(text, nodes) : NULL;
}

/* Leaves the taxon's roots counted from its own first node. */
static bool copy_trees(nursery *job, size_t taxon, BoosterHandle booster, GError **error)
{
    bst_ulong count = 0;
    const char **dumps = NULL;
    if (!succeeded(XGBoosterDumpModelEx(booster, "", 0, "text", &count, &dumps), error)) {
        return false;
    }
    job->nodes[taxon] = g_array_new(false, false, sizeof(tree_node));
    bool understood = count == job->growth.rounds;
    for (size_t tree = 0; understood && tree < count; tree++) {
        job->forest->roots[taxon * count + tree] = job->nodes[taxon]->len;
        understood = read_subtree(dumps[tree], job->nodes[taxon]) != NULL;
    }
    for (guint i = 0; i < job->nodes[taxon]->len; i++) {
        uint32_t *feature = &g_array_index(job->nodes[taxon], tree_node, i).feature;
        if (*feature != TXS_LEAF) {
            *feature = (uint32_t)txs_sources_column(job->sources, taxon, *feature);
        }
    }
    return understood ||
           txs_fail(error, TXS_ERROR_INTERNAL, "xgboost described its trees in an unknown form.");
}

static bool set_labels(nursery *job, size_t taxon, DMatrixHandle matrix, GError **error)
{
    const txs_rows *rows = job->rows;
    double mean = 0;
    for (size_t i = 0; i < rows->count; i++) {
        mean += rows->targets[i * rows->taxa + taxon] / (double)rows->count;
    }
    job->forest->means[taxon] = mean;
    g_autofree float *labels = g_new(float, rows->count);
    for (size_t i = 0; i < rows->count; i++) {
        labels[i] = (float)(rows->targets[i * rows->taxa + taxon] - mean);
    }
    return succeeded(XGDMatrixSetFloatInfo(matrix, "label", labels, rows->count), error);
}

static float *as_floats(const double *values, size_t count)
{
    float *floats = g_new(float, count);
    for (size_t i = 0; i < count; i++) {
        floats[i] = (float)values[i];
    }
    return floats;
}

static DMatrixHandle take_matrix(nursery *job, size_t taxon, GError **error)
{
    g_mutex_lock(&job->lock);
    guint idle = job->idle_matrices->len;
    DMatrixHandle matrix = idle > 0 ? g_ptr_array_steal_index(job->idle_matrices, idle - 1) : NULL;
    g_mutex_unlock(&job->lock);
    if (matrix != NULL) {
        return matrix;
    }
    g_auto(txs_rows) own = txs_sources_rows(job->sources, job->rows, taxon);
    g_autofree float *features = as_floats(own.features, own.count * own.width);
    int status = XGDMatrixCreateFromMat(features, own.count, own.width, NAN, &matrix);
    return succeeded(status, error) ? matrix : NULL;
}

static void give_back_matrix(nursery *job, DMatrixHandle matrix)
{
    if (job->sources->of_taxon != NULL) {
        XGDMatrixFree(matrix);
        return;
    }
    g_mutex_lock(&job->lock);
    g_ptr_array_add(job->idle_matrices, matrix);
    g_mutex_unlock(&job->lock);
}

static bool grow_taxon(void *data, size_t taxon, GError **error)
{
    nursery *job = data;
    DMatrixHandle matrix = take_matrix(job, taxon, error);
    if (matrix == NULL) {
        return false;
    }
    BoosterHandle booster = NULL;
    bool done = set_labels(job, taxon, matrix, error) &&
                succeeded(XGBoosterCreate(&matrix, 1, &booster), error) &&
                configure(booster, job->growth, error);
    for (size_t round = 0; done && round < job->growth.rounds; round++) {
        done = txs_control_check(job->control, error) &&
               succeeded(XGBoosterUpdateOneIter(booster, (int)round, matrix), error);
    }
    done = done && copy_trees(job, taxon, booster, error);
    if (booster != NULL) {
        XGBoosterFree(booster);
    }
    give_back_matrix(job, matrix);
    return done;
}

static void join_trees(txs_forest *forest, GArray *const *nodes)
{
    size_t total = 0;
    for (size_t j = 0; j < forest->taxa; j++) {
        total += nodes[j]->len;
    }
    forest->features = g_new(uint32_t, total);
    forest->skips = g_new(uint32_t, total);
    forest->values = g_new(double, total);
    size_t next = 0;
    for (size_t j = 0; j < forest->taxa; j++) {
        for (size_t tree = 0; tree < forest->num_trees; tree++) {
            forest->roots[j * forest->num_trees + tree] += next;
        }
        for (guint i = 0; i < nodes[j]->len; i++, next++) {
            tree_node node = g_array_index(nodes[j], tree_node, i);
            forest->features[next] = node.feature;
            forest->skips[next] = node.skip;
            forest->values[next] = node.value;
        }
    }
    forest->roots[forest->taxa * forest->num_trees] = total;
}

static void free_matrix(void *matrix)
{
    XGDMatrixFree(matrix);
}

bool txs_forest_grow(txs_forest *forest, const txs_rows *rows, const txs_sources *sources,
                     txs_growth growth, txs_control control, GError **error)
{
    *forest = (txs_forest){
        .taxa = rows->taxa,
        .num_trees = growth.rounds,
        .means = g_new(double, rows->taxa),
        .roots = g_new(size_t, rows->taxa * growth.rounds + 1),
    };
    g_autoptr(GPtrArray) matrices = g_ptr_array_new_with_free_func(free_matrix);
    g_autofree GArray **nodes = g_new0(GArray *, rows->taxa);
    nursery job = {rows, sources, growth, control, forest, matrices, nodes, {0}};
    g_mutex_init(&job.lock);
    bool done = txs_parallel_for(control, rows->taxa, grow_taxon, &job, error);
    g_mutex_clear(&job.lock);
    if (done) {
        join_trees(forest, nodes);
    }
    for (size_t j = 0; j < rows->taxa; j++) {
        g_clear_pointer(&nodes[j], g_array_unref);
    }
    return done;
}

void txs_forest_clear(txs_forest *forest)
{
    g_free(forest->means);
    g_free(forest->roots);
    g_free(forest->features);
    g_free(forest->skips);
    g_free(forest->values);
}

void txs_forest_add(const txs_forest *forest, const double *rows, size_t count, size_t width,
                    double *sums)
{
    g_autofree float *floats = as_floats(rows, count * width);
    for (size_t j = 0; j < forest->taxa; j++) {
        const size_t *roots = forest->roots + j * forest->num_trees;
        for (size_t i = 0; i < count; i++) {
            const float *row = floats + i * width;
            double sum = forest->means[j];
            for (size_t tree = 0; tree < forest->num_trees; tree++) {
                size_t node = roots[tree];
                while (forest->features[node] != TXS_LEAF) {
                    node += row[forest->features[node]] < forest->values[node]
                                ? 1
                                : forest->skips[node];
                }
                sum += forest->values[node];
            }
            sums[i * forest->taxa + j] += sum;
        }
    }
}
