/* The speed of the whole `import` job on text tables, and how it grows with ten times the input.
 *
 * Each measure runs in its own process, so that its peak memory is its own. */
#include "api/datasets/datasets.h"
#include "tests/bench/unit.h"
#include "tests/core/import/files.h"
#include "tests/support/host.h"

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

typedef enum {
    PLAIN,
    WITH_METADATA,
    LONG_TABLE,
    HUMANN,
    EMU,
    TAXPASTA,
    SYLPH,
    KRAKEN_ZIP,
    PROFILE_ZIP,
} dialect;

typedef struct {
    const char *name;
    size_t samples;
    size_t taxa;
    double density;
    bool taxa_in_rows;
    const char *zero;
    const char *format; /* of the other values */
    double unit;
    dialect kind;
} shape;

/* The larger input has ten times the rows. */
static const shape shapes[] = {
    {"sparse counts, samples in rows", 500, 5000, 0.05, false, "0", "%.0f", 1, PLAIN},
    {"sparse counts, taxa in rows", 1000, 2500, 0.05, true, "0", "%.0f", 1, PLAIN},
    {"classic BIOM (0.0)", 1000, 1500, 0.05, true, "0.0", "%.1f", 1, PLAIN},
    {"dense counts", 1000, 1000, 0.9, false, "0", "%.0f", 1, PLAIN},
    {"dense fractions, 15 digits", 500, 500, 0.9, false, "0", "%.15g", 1 / 3e6, PLAIN},
    {"one table with both", 500, 5000, 0.05, false, "0", "%.0f", 1, WITH_METADATA},
    {"long table", 200, 2000, 0.5, false, "0", "%.0f", 1, LONG_TABLE},
    {"HUMAnN, with strata", 200, 1000, 0.3, true, "0", "%.10f", 1 / 3.0, HUMANN},
    {"EMU", 500, 1000, 0.3, true, "", "%.12g", 1 / 3.0, EMU},
    {"taxpasta, stacked", 500, 1500, 0.3, true, "0", "%.0f", 1, TAXPASTA},
    {"sylph, stacked", 500, 1000, 0.3, true, "0.0", "%.4f", 1 / 3e3, SYLPH},
    {"Kraken reports in a zip", 50, 2000, 0.5, false, "0", "%.0f", 1, KRAKEN_ZIP},
    {"MetaPhlAn profiles in a zip", 50, 1000, 0.5, false, "0", "%.5f", 1 / 3e3, PROFILE_ZIP},
};

static const char *draw_value(shape table, const GPtrArray *values, GRand *random)
{
    double draw = g_rand_int(random) / (G_MAXUINT32 + 1.0) / table.density;
    return draw < 1 ? values->pdata[(size_t)(draw * values->len)] : table.zero;
}

/* What opens a row. In a stacked table each species comes after a genus that equals it. */
static void append_id(GString *text, shape table, size_t row, bool part)
{
    switch (table.kind) {
    case HUMANN:
        g_string_append_printf(text, "\nPWY-%zu: a pathway%s", row,
                               part ? "|g__Genus.s__Genus_species" : "");
        break;
    case EMU:
        g_string_append_printf(text, "\nGenus%zu species\tGenus%zu\tFamily%zu\tBacteria", row, row,
                               row / 9);
        break;
    case TAXPASTA:
        g_string_append_printf(
            text, part ? "\n%zu\tG%zu s\tspecies\tG%zu;G%zu s" : "\n%zu\tG%zu\tgenus\tG%zu",
            2 * row + 2 + part, row, row, row);
        break;
    case SYLPH:
        g_string_append_printf(text, "\nd__Bacteria|p__Phylum|g__Genus%zu%s", row,
                               part ? "|s__Genus species" : "");
        break;
    case WITH_METADATA:
        g_string_append_printf(text, "\ns%zu\tm%zu\t%zu\t%d", row, row / VISITS, row % VISITS,
                               row % VISITS > 4);
        break;
    default:
        g_string_append_printf(text, table.taxa_in_rows ? "\nOtu%zu" : "\ns%zu", row);
    }
}

static GBytes *make_wide(shape table, const GPtrArray *values, GRand *random)
{
    size_t rows = table.taxa_in_rows ? table.taxa : table.samples;
    size_t columns = table.taxa_in_rows ? table.samples : table.taxa;
    GString *text = g_string_new(table.kind == EMU        ? "species\tgenus\tfamily\tsuperkingdom"
                                 : table.kind == TAXPASTA ? "taxonomy_id\tname\trank\tlineage"
                                 : table.kind == WITH_METADATA ? "sample\tsubject\tday\tdrug"
                                                               : "id");
    for (size_t c = 0; c < columns; c++) {
        g_string_append_printf(text, table.taxa_in_rows ? "\ts%zu" : "\tOtu%zu", c);
    }
    g_autoptr(GString) cells = g_string_new(NULL);
    for (size_t r = 0; r < rows; r++) {
        g_string_truncate(cells, 0);
        for (size_t c = 0; c < columns; c++) {
            g_string_append(g_string_append_c(cells, '\t'), draw_value(table, values, random));
        }
        for (int part = 0;
             part <= (table.kind == HUMANN || table.kind == TAXPASTA || table.kind == SYLPH);
             part++) {
            append_id(text, table, r, part);
            g_string_append(text, cells->str);
        }
    }
    return g_string_free_to_bytes(text);
}

static void append_profile(GString *text, shape table, size_t sample, const GPtrArray *values,
                           GRand *random)
{
    for (size_t j = 0; j < table.taxa; j++) {
        const char *value = draw_value(table, values, random);
        if (value == table.zero) {
            continue;
        }
        if (table.kind == LONG_TABLE) {
            g_string_append_printf(text, "s%zu\tOtu%05zu\t%s\tGenus%zu\n", sample, j, value, j / 3);
        } else if (table.kind == KRAKEN_ZIP) {
            g_string_append_printf(text,
                                   "  0.01\t%s\t0\tG\t%zu\t              Genus%zu\n  "
                                   "0.01\t%s\t%s\tS\t%zu\t                Genus%zu species\n",
                                   value, 2 * j + 2, j, value, value, 2 * j + 3, j);
        } else {
            g_string_append_printf(text,
                                   "k__Bacteria|p__Phylum|g__Genus%zu\t2|3|%zu\t%s\t\nk__Bacteria|"
                                   "p__Phylum|g__Genus%zu|s__Genus_species\t2|3|%zu|5\t%s\t\n",
                                   j, j, value, j, j, value);
        }
    }
}

/* `size` gets the bytes of text, before they are zipped. */
static GBytes *make_abundance(shape table, size_t *size)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    for (int i = 1; i <= 2000; i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ptr_array_add(values,
                        g_strdup(g_ascii_formatd(text, sizeof text, table.format, i * table.unit)));
    }
    if (table.kind == KRAKEN_ZIP || table.kind == PROFILE_ZIP) {
        g_auto(GStrv) paths = g_new0(char *, table.samples + 1);
        g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        for (size_t i = 0; i < table.samples; i++) {
            GString *text = g_string_new(
                table.kind == PROFILE_ZIP
                    ? "#clade_name\tNCBI_tax_id\trelative_abundance\tadditional_species\n"
                    : "");
            append_profile(text, table, i, values, random);
            *size += text->len;
            paths[i] = g_strdup_printf("s%zu.txt", i);
            g_ptr_array_add(files, g_string_free_to_bytes(text));
        }
        return txs_test_zip((const char *const *)paths, (GBytes **)files->pdata, true);
    }
    GString *text = table.kind == LONG_TABLE ? g_string_new("sample\tOTU\tcount\tGenus\n") : NULL;
    for (size_t i = 0; text != NULL && i < table.samples; i++) {
        append_profile(text, table, i, values, random);
    }
    GBytes *file = text != NULL ? g_string_free_to_bytes(text) : make_wide(table, values, random);
    *size = g_bytes_get_size(file);
    return file;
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
    size_t size = 0;
    GBytes *files[] = {make_abundance(table, &size), make_samples(table)};
    txs_host host = {.context = files, .open_file = lend_file};
    measure best = {(double)size / 1e6, G_MAXDOUBLE, 0};
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        g_autoptr(GError) error = NULL;
        g_auto(txs_output) output = {0};
        g_autoptr(json_t) spec =
            json_pack("{s:s, s:s, s:s, s:[s]}", "type", "import", "abundance", "abundance",
                      "samples", "samples", "interventions", "drug");
        json_object_set_new(spec, "scale", json_string(table.unit < 1 ? "relative" : "counts"));
        if (table.kind == WITH_METADATA) {
            json_object_del(spec, "samples");
        }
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
