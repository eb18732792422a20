#include "server/cli/run.h"

#include "api/base/result.h"
#include "server/base/machine.h"
#include "server/base/settings.h"
#include "server/cli/commands.h"
#include "server/cli/run_session.h"
#include "server/cli/run_terminal.h"

#include <stdio.h>

#define MAX_WORKERS 4096

typedef struct {
    char *format;
    char *messages;
    char *table;
    char *study_folder;
    char *max_memory;
    size_t memory_limit;
    int workers;
    gboolean quiet;
    txs_voice voice;
} run_options;

static void run_options_clear(run_options *options)
{
    g_free(options->format);
    g_free(options->messages);
    g_free(options->table);
    g_free(options->study_folder);
    g_free(options->max_memory);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(run_options, run_options_clear)

static bool parse_options(run_options *options, int *argc, char ***argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &options->format,
         "json for the whole result, or tsv for its main table (default: json)", "FORMAT"},
        {"messages", 0, 0, G_OPTION_ARG_STRING, &options->messages,
         "text, or json for a line of JSON per event on standard error (default: text)", "FORM"},
        {"table", 0, 0, G_OPTION_ARG_STRING, &options->table,
         "With --format tsv, another of the result's tables, such as taxa", "NAME"},
        {"workers", 0, 0, G_OPTION_ARG_INT, &options->workers, "Cores to compute on (default: all)",
         "N"},
        {"max-memory", 0, 0, G_OPTION_ARG_STRING, &options->max_memory,
         "Refuse a job that needs more, as in 8G (default: the machine's)", "SIZE"},
        {"save-study", 0, 0, G_OPTION_ARG_FILENAME, &options->study_folder,
         "Write the simulated or imported study as CSV files into a new folder", "FOLDER"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &options->quiet, "Show no progress and no notices",
         NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new("SPEC.json");
    g_option_context_set_summary(
        context,
        "Runs one job without a server, and writes its result to standard output.\n"
        "The spec is that of POST /jobs, with the dataset written inline and paths, relative to\n"
        "the spec, in place of file ids. A SPEC.json of - is read from standard input.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, argc, argv, error)) {
        return false;
    }
    if (*argc > 1 && g_str_equal((*argv)[1], "--")) {
        --*argc;
        ++*argv;
    }
    options->voice = (txs_voice){options->quiet, g_strcmp0(options->messages, "json") == 0};
    if (options->messages != NULL && !options->voice.json &&
        !g_str_equal(options->messages, "text")) {
        return txs_fail(error, TXS_ERROR_INVALID, "--messages is text or json.");
    }
    if (options->format == NULL) {
        options->format = g_strdup("json");
    }
    if (!g_str_equal(options->format, "json") && !g_str_equal(options->format, "tsv")) {
        return txs_fail(error, TXS_ERROR_INVALID, "--format is json or tsv.");
    }
    if (options->table != NULL && !g_str_equal(options->format, "tsv")) {
        return txs_fail(error, TXS_ERROR_INVALID, "--table goes with --format tsv.");
    }
    if (options->workers < 0 || options->workers > MAX_WORKERS) {
        return txs_fail(error, TXS_ERROR_INVALID, "--workers is from 1 to %d.", MAX_WORKERS);
    }
    if (options->max_memory != NULL &&
        !txs_parse_size(options->max_memory, &options->memory_limit)) {
        return txs_fail(error, TXS_ERROR_INVALID, "--max-memory is a size such as 512M or 8G.");
    }
    return *argc == 2 || txs_fail(error, TXS_ERROR_INVALID, "Give one spec.");
}

static bool print_result(const txs_output *output, const run_options *options, GError **error)
{
    bool as_table = g_str_equal(options->format, "tsv");
    const txs_job_type *type = txs_job_type_find(txs_json_get_text(output->result, "type"));
    g_autoptr(json_t) query =
        json_pack("{s:s, s:s*}", "format", options->format, "table", options->table);
    if (!txs_query_check(query, type, error)) {
        return false;
    }
    if (as_table) {
        txs_print_notices(output->result, NULL, options->voice);
    }
    g_auto(txs_writer) writer = txs_writer_to_stream(stdout);
    txs_result_write(type, output, query, &writer);
    txs_write(&writer, as_table ? "" : "\n");
    return txs_writer_finish(&writer, error);
}

int txs_command_run(int argc, char **argv)
{
    g_auto(run_options) options = {0};
    g_autoptr(GError) error = NULL;
    if (!parse_options(&options, &argc, &argv, &error)) {
        txs_print_error(error, NULL, options.voice);
        txs_print_hint("See taxashift run --help.", options.voice);
        return TXS_EXIT_USAGE;
    }
    g_autoptr(txs_session) session = txs_session_new(&(txs_session_options){
        .workers = (size_t)options.workers,
        .memory_limit = options.memory_limit > 0 ? MIN(options.memory_limit, txs_address_room())
                                                 : txs_available_memory("/"),
        .voice = options.voice,
        .needs_table = g_str_equal(options.format, "tsv"),
        .study_folder = options.study_folder,
    });
    g_auto(txs_output) output = {0};
    if (!txs_session_run(session, argv[1], &output, &error) ||
        !print_result(&output, &options, &error)) {
        txs_print_error(error, txs_session_failed_field(session), options.voice);
        if (g_error_matches(error, TXS_ERROR, TXS_ERROR_LIMIT) && txs_address_room() < SIZE_MAX) {
            txs_print_hint("A ulimit (-v or -d) bounds this process's memory.",
                           (txs_voice){.json = options.voice.json});
        }
        return 1;
    }
    return 0;
}
