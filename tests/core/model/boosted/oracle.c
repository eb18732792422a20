#include "tests/core/model/boosted/oracle.h"

#include "core/base/random.h"

#include <math.h>
#include <xgboost/c_api.h>

static void must(int status)
{
    if (status != 0) {
        g_error("%s", XGBGetLastError());
    }
}

txs_rows txs_random_rows(size_t count, size_t width, size_t taxa, uint64_t seed)
{
    g_autoptr(gsl_rng) stream = txs_random_new(seed, "rows", 0);
    txs_rows rows = {count, width, taxa, g_new0(double, (count * width)),
                     g_new(double, (count * taxa))};
    for (size_t i = 0; i < count; i++) {
        double *row = rows.features + i * width;
        double shared = gsl_ran_gaussian(stream, 0.5);
        for (size_t f = 0; f < width; f++) {
            row[f] = 3 + shared + gsl_ran_gaussian(stream, 1);
        }
        row[width - 1] = 0;
        row[width - 2] = row[width - 2] > 4;
        for (size_t j = 0; j < taxa; j++) {
            rows.targets[i * taxa + j] = 0.5 * row[j % width] - row[width - 2] +
                                         0.4 * (row[1] - 3) * (row[4] - 3) +
                                         gsl_ran_gaussian(stream, 0.5);
        }
    }
    return rows;
}

static DMatrixHandle matrix_of(const txs_rows *rows)
{
    g_autofree float *values = g_new(float, rows->count * rows->width);
    for (size_t i = 0; i < rows->count * rows->width; i++) {
        values[i] = (float)rows->features[i];
    }
    DMatrixHandle matrix = NULL;
    must(XGDMatrixCreateFromMat(values, rows->count, rows->width, NAN, &matrix));
    return matrix;
}

/* `parameters` is "name=value name=value". Labels are centred on *mean. */
static BoosterHandle train(const txs_rows *rows, size_t taxon, const char *parameters,
                           size_t rounds, double *mean)
{
    DMatrixHandle matrix = matrix_of(rows);
    g_autofree float *labels = g_new(float, rows->count);
    *mean = 0;
    for (size_t i = 0; i < rows->count; i++) {
        *mean += rows->targets[i * rows->taxa + taxon] / (double)rows->count;
    }
    for (size_t i = 0; i < rows->count; i++) {
        labels[i] = (float)(rows->targets[i * rows->taxa + taxon] - *mean);
    }
    must(XGDMatrixSetFloatInfo(matrix, "label", labels, rows->count));
    BoosterHandle booster = NULL;
    must(XGBoosterCreate(&matrix, 1, &booster));
    g_autofree char *all = g_strconcat("nthread=1 verbosity=0 base_score=0 ", parameters, NULL);
    g_auto(GStrv) words = g_strsplit_set(all, " =", -1);
    for (char **word = words; *word != NULL; word += 2) {
        must(XGBoosterSetParam(booster, word[0], word[1]));
    }
    for (size_t round = 0; round < rounds; round++) {
        must(XGBoosterUpdateOneIter(booster, (int)round, matrix));
    }
    must(XGDMatrixFree(matrix));
    return booster;
}

void txs_gblinear(const txs_rows *rows, size_t taxon, txs_descent settings, double *coefficients)
{
    g_autofree char *parameters = g_strdup_printf("booster=gblinear eta=%g alpha=%g lambda=%g",
                                                  settings.eta, settings.alpha, settings.lambda);
    double mean = 0;
    BoosterHandle booster = train(rows, taxon, parameters, settings.rounds, &mean);
    bst_ulong size = 0;
    const char *bytes = NULL;
    must(XGBoosterSaveModelToBuffer(booster, "{\"format\": \"json\"}", &size, &bytes));
    g_autofree char *model = g_strndup(bytes, size);
    char *cursor = strchr(strstr(model, "\"weights\""), '[');
    for (size_t f = 1; f <= rows->width; f++) {
        coefficients[f] = g_ascii_strtod(cursor + 1, &cursor);
    }
    coefficients[0] = mean + g_ascii_strtod(cursor + 1, NULL);
    must(XGBoosterFree(booster));
}

void txs_gbtree(const txs_rows *rows, size_t taxon, txs_growth growth, const txs_rows *test,
                double *predictions)
{
    g_autofree char *parameters = g_strdup_printf(
        "tree_method=hist max_depth=%zu max_bin=%zu eta=%g min_child_weight=%g lambda=%g",
        growth.max_depth, growth.bins, growth.eta, growth.min_child_weight, growth.lambda);
    double mean = 0;
    BoosterHandle booster = train(rows, taxon, parameters, growth.rounds, &mean);
    DMatrixHandle matrix = matrix_of(test);
    bst_ulong count = 0;
    const float *values = NULL;
    must(XGBoosterPredict(booster, matrix, 0, 0, 0, &count, &values));
    for (size_t i = 0; i < count; i++) {
        predictions[i] = mean + values[i];
    }
    must(XGDMatrixFree(matrix));
    must(XGBoosterFree(booster));
}
