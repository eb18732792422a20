/* The learner `boosted_trees`: a forest on the features. Trees see a hundred taxa's lags alike, and
 * seldom find a subject's own level among them, so their forecasts start from it. */
#include "core/model/boosted/forest.h"

#include <math.h>

extern const txs_learner txs_learner_boosted_trees;

static const char record_kind[] = "boosted_trees";

typedef struct {
    txs_model base;
    txs_features features;
    txs_forest forest;
} tree_model;

static void model_free(txs_model *base)
{
    tree_model *model = (tree_model *)base;
    txs_features_clear(&model->features);
    txs_forest_clear(&model->forest);
    g_free(model);
}

static tree_model *model_new(void)
{
    tree_model *model = g_new0(tree_model, 1);
    model->base.learner = &txs_learner_boosted_trees;
    return model;
}

static txs_growth read_growth(const txs_model_options *options)
{
    return (txs_growth){
        .rounds = (size_t)txs_model_setting(options, "rounds"),
        .max_depth = (size_t)txs_model_setting(options, "max_depth"),
        .bins = (size_t)txs_model_setting(options, "bins"),
        .eta = txs_model_setting(options, "eta"),
        .min_child_weight = txs_model_setting(options, "min_child_weight"),
        .lambda = txs_model_setting(options, "lambda"),
    };
}

static bool fit(const txs_training *training, txs_control control, txs_model **out, GError **error)
{
    tree_model *model = model_new();
    *out = &model->base;
    g_auto(txs_rows) rows = {0};
    txs_features_learn(&model->features, training, true, &rows);
    const txs_model_options *options = training->options;
    g_auto(txs_sources) sources = {0};
    return txs_sources_screen(&sources, &rows, options->lags.abundance,
                              (size_t)txs_model_setting(options, "sources"), control, error) &&
           txs_forest_grow(&model->forest, &rows, &sources, read_growth(options), control, error);
}

static bool predict(const txs_model *base, txs_history *const *histories, size_t count,
                    double *predictions, GError **error G_GNUC_UNUSED)
{
    const tree_model *model = (const tree_model *)base;
    g_autofree double *rows = txs_features_read(&model->features, histories, count, predictions);
    txs_forest_add(&model->forest, rows, count, txs_features_width(&model->features), predictions);
    return true;
}

static GBytes *encode(const txs_model *base, GError **error G_GNUC_UNUSED)
{
    const tree_model *model = (const tree_model *)base;
    const txs_forest *forest = &model->forest;
    size_t trees = forest->taxa * forest->num_trees;
    GVariantDict *record = txs_record_new(record_kind, 2);
    txs_features_put(&model->features, record);
    txs_record_put_size(record, "num_trees", forest->num_trees);
    txs_record_put_numbers(record, "means", forest->means, forest->taxa);
    txs_record_put_sizes(record, "roots", forest->roots, trees + 1);
    txs_record_put_indices(record, "features", forest->features, forest->roots[trees]);
    txs_record_put_indices(record, "skips", forest->skips, forest->roots[trees]);
    txs_record_put_numbers(record, "values", forest->values, forest->roots[trees]);
    return txs_record_finish(record);
}

/* Every walk moves forwards and stays inside the arrays, so it ends at a leaf. */
static bool is_walkable(const txs_forest *forest, size_t width)
{
    size_t trees = forest->taxa * forest->num_trees;
    size_t nodes = forest->roots[trees];
    bool sound = true;
    for (size_t tree = 0; tree < trees; tree++) {
        sound &= forest->roots[tree] < nodes;
    }
    for (size_t node = 0; node < nodes; node++) {
        sound &= forest->features[node] == TXS_LEAF ||
                 (forest->features[node] < width && forest->skips[node] > 0 &&
                  node + forest->skips[node] < nodes);
    }
    return sound;
}

static txs_model *decode(GBytes *bytes, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, record_kind, 2, error)) {
        return NULL;
    }
    tree_model *model = model_new();
    g_autoptr(txs_model) owner = &model->base;
    txs_forest *forest = &model->forest;
    txs_features_get(&model->features, &reader);
    forest->taxa = model->features.taxa;
    forest->num_trees = txs_reader_size(&reader, "num_trees");
    size_t trees = forest->taxa * forest->num_trees;
    forest->means = txs_reader_numbers(&reader, "means", forest->taxa);
    forest->roots = txs_reader_sizes(&reader, "roots", trees + 1);
    if (!txs_reader_check(&reader, error)) {
        return NULL;
    }
    forest->features = txs_reader_indices(&reader, "features", forest->roots[trees]);
    forest->skips = txs_reader_indices(&reader, "skips", forest->roots[trees]);
    forest->values = txs_reader_numbers(&reader, "values", forest->roots[trees]);
    reader.damaged = reader.damaged || !is_walkable(forest, txs_features_width(&model->features));
    return txs_reader_check(&reader, error) ? g_steal_pointer(&owner) : NULL;
}

static txs_cost estimate(const txs_model_options *options, txs_shape shape)
{
    /* Fitted to timings of xgboost 1.7. */
    const double per_tree = 2e6;
    const double per_value_and_level = 40;
    const double per_bin_and_split = 600;
    double width = 0;
    txs_cost cost = txs_features_estimate(options->lags, shape, &width);
    width = txs_sources_estimate(options, shape, width, &cost);
    txs_growth growth = read_growth(options);
    double rows = (double)shape.rows;
    double trees = (double)shape.taxa * (double)growth.rounds;
    double splits = fmin(exp2((double)growth.max_depth) - 1, rows);
    double bins = width * fmin((double)growth.bins, rows);
    cost.bytes += 40 * rows * width + 32 * bins * splits + 3 * 32 * trees * (splits + 1);
    cost.operations +=
        trees * (per_tree + per_value_and_level * rows * width * (double)growth.max_depth +
                 per_bin_and_split * bins * splits);
    return cost;
}

const txs_learner txs_learner_boosted_trees = {
    .name = "boosted_trees",
    .title = "boosted trees",
    .adds_to_curves = true,
    .estimate = estimate,
    .fit = fit,
    .predict = predict,
    .encode = encode,
    .decode = decode,
    .free = model_free,
};
