/* The speed of the whole `import` job on text tables, and how it grows with ten times the input.
 *
 * Each measure runs in its own process, so that its peak memory is its own. */
#include "api/datasets/datasets.h"
#include "tests/bench/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REPEATS = 5,
    VISITS = 10,
    LEAST_SPEED = 50, /* MB per second */
    MOST_GROWTH = 12,
};

typedef struct {
    const char *name;
    size_t samples;
    size_t taxa;
    double density;
    bool taxa_in_rows;
    const char *zero;
    const char *format; /* of the other values */
    double unit;
} shape;

/* The larger input has ten times the rows. */
static const shape shapes[] = {
    {"sparse counts, samples in rows", 500, 5000, 0.05, false, "0", "%.0f", 1},
    {"sparse counts, taxa in rows", 1000, 2500, 0.05, true, "0", "%.0f", 1},
    {"classic BIOM (0.0)", 1000, 1500, 0.05, true, "0.0", "%.1f", 1},
    {"dense counts", 1000, 1000, 0.9, false, "0", "%.0f", 1},
    {"dense fractions, 15 digits", 500, 500, 0.9, false, "0", "%.15g", 1 / 3e6},
};

static GBytes *make_abundance(shape table)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    for (int i = 1; i <= 2000; i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ptr_array_add(values,
                        g_strdup(g_ascii_formatd(text, sizeof text, table.format, i * table.unit)));
    }
    size_t rows = table.taxa_in_rows ? table.taxa : table.samples;
    size_t columns = table.taxa_in_rows ? table.samples : table.taxa;
    GString *text = g_string_new("id");
    for (size_t c = 0; c < columns; c++) {
        g_string_append_printf(text, table.taxa_in_rows ? "\ts%zu" : "\tOtu%zu", c);
    }
    for (size_t r = 0; r < rows; r++) {
        g_string_append_printf(text, table.taxa_in_rows ? "\nOtu%zu" : "\ns%zu", r);
        for (size_t c = 0; c < columns; c++) {
            double draw = g_rand_int(random) / (G_MAXUINT32 + 1.0) / table.density;
            g_string_append(g_string_append_c(text, '\t'),
                            draw < 1 ? values->pdata[(size_t)(draw * values->len)] : table.zero);
        }
    }
    return g_string_free_to_bytes(text);
}

static GBytes *make_samples(shape table)
{
    GString *text = g_string_new("sample,subject,day,drug\n");
    for (size_t i = 0; i < table.samples; i++) {
        g_string_append_printf(text, "s%zu,m%zu,%zu,%d\n", i, i / VISITS, i % VISITS,
                               i % VISITS > 4);
    }
    return g_string_free_to_bytes(text);
}

static GBytes *lend_file(void *files, const char *id, char **name, GError **error G_GNUC_UNUSED)
{
    *name = g_strdup(id);
    return g_bytes_ref(((GBytes **)files)[strcmp(id, "samples") == 0]);
}

typedef struct {
    double megabytes;
    double seconds;
    double peak; /* MB above the idle program, the input included */
} measure;

static double peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024 / 1e6;
}

static measure run_imports(shape table)
{
    double idle = peak_megabytes();
    GBytes *files[] = {make_abundance(table), make_samples(table)};
    txs_host host = {.context = files, .open_file = lend_file};
    measure best = {(double)g_bytes_get_size(files[0]) / 1e6, G_MAXDOUBLE, 0};
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        g_autoptr(GError) error = NULL;
        g_auto(txs_output) output = {0};
        g_autoptr(json_t) spec =
            json_pack("{s:s, s:s, s:s, s:[s]}", "type", "import", "abundance", "abundance",
                      "samples", "samples", "interventions", "drug");
        json_object_set_new(spec, "scale", json_string(table.unit < 1 ? "relative" : "counts"));
        double start = txs_processor_time();
        txs_job_run(spec, &host, (txs_control){0}, &output, &error);
        double elapsed = txs_processor_time() - start;
        g_assert_no_error(error);
        g_assert(output.study->num_samples == table.samples &&
                 output.study->num_taxa == table.taxa);
        best.seconds = MIN(best.seconds, elapsed);
        best.peak = repeat == 0 ? peak_megabytes() - idle : best.peak;
    }
    return best;
}

static measure measure_apart(shape table)
{
    int ends[2];
    measure result = {0};
    pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child == 0) {
        result = run_imports(table);
        _exit(write(ends[1], &result, sizeof result) == sizeof result ? EXIT_SUCCESS
                                                                      : EXIT_FAILURE);
    }
    if (child < 0 || close(ends[1]) != 0 ||
        read(ends[0], &result, sizeof result) != sizeof result) {
        g_error("The measure of %s failed.", table.name);
    }
    close(ends[0]);
    waitpid(child, NULL, 0);
    return result;
}

int main(void)
{
    txs_numeric_init();
    bool met = true;
    printf("%-32s %8s %8s %8s %10s %10s\n", "table", "MB", "MB/s", "peak MB", "time x10",
           "memory x10");
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        shape larger = shapes[i];
        *(larger.taxa_in_rows ? &larger.taxa : &larger.samples) *= 10;
        fflush(stdout);
        measure small = measure_apart(shapes[i]);
        measure large = measure_apart(larger);
        double speed = large.megabytes / large.seconds;
        double time = large.seconds / small.seconds;
        double memory = large.peak / small.peak;
        bool within = speed >= LEAST_SPEED && time <= MOST_GROWTH && memory <= MOST_GROWTH;
        printf("%-32s %8.0f %8.0f %8.0f %10.1f %10.1f%s\n", larger.name, large.megabytes, speed,
               large.peak, time, memory, within ? "" : "  MISSED");
        met &= within;
    }
    return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
