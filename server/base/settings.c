#include "server/base/settings.h"

#include "server/base/machine.h"

#include <string.h>

typedef enum {
    TEXT,
    FLAG,
    COUNT,
    SIZE,
    DURATION,
} value_kind;

typedef struct {
    const char *name;
    size_t offset;
    value_kind kind;
    const char *placeholder;
    const char *fallback;
    size_t least;
    size_t most;
    const char *help;
} setting;

#define AT(field) offsetof(txs_settings, field)
#define ANY ((size_t)1 << 52)
#define TEN_YEARS ((size_t)3650 * 86400)

// clang-format off
static const setting table[] = {
    {"data", AT(data), TEXT, "DIR", NULL, 0, 0,
     "The data folder, on a local disk"},
    {"host", AT(host), TEXT, "ADDRESS", "127.0.0.1", 0, 0,
     "The address to listen on"},
    {"port", AT(port), COUNT, "N", "8080", 0, 65535,
     "The port to listen on; 0 takes a free one"},
    {"workers", AT(workers), COUNT, "N", "0", 0, 1024,
     "Threads for analyses; 0 takes one per processor"},
    {"no-upgrade-backup", AT(no_upgrade_backup), FLAG, NULL, NULL, 0, 0,
     "Upgrade a data folder of an older format without copying it first"},
    {"tls-cert", AT(tls_cert), TEXT, "FILE", NULL, 0, 0,
     "Serve HTTPS with this PEM certificate chain"},
    {"tls-key", AT(tls_key), TEXT, "FILE", NULL, 0, 0,
     "The certificate's PEM private key"},
    {"allow-plain-http", AT(allow_plain_http), FLAG, NULL, NULL, 0, 0,
     "Listen beyond loopback without TLS"},
    {"allow-origin", AT(allow_origin), TEXT, "ORIGINS", NULL, 0, 0,
     "Web origins that may call the API, separated by commas"},
    {"session-lifetime", AT(session_lifetime), DURATION, "TIME", "14d", 1, TEN_YEARS,
     "How long a sign-in lasts"},
    {"max-upload", AT(max_upload), SIZE, "SIZE", "1G", 1, ANY,
     "The largest upload"},
    {"max-request", AT(max_request), SIZE, "SIZE", "1M", 1024, (size_t)64 << 20,
     "The largest JSON body"},
    {"max-storage", AT(max_storage), SIZE, "SIZE", "50G", 1, ANY,
     "What one user may store"},
    {"max-memory", AT(max_memory), SIZE, "SIZE", "0", 0, ANY,
     "Memory for all jobs, requests and caches; 0 takes half of what there is"},
    {"max-queued", AT(max_queued), COUNT, "N", "200", 1, ANY,
     "Unfinished jobs per user"},
    {"max-requests", AT(max_requests), COUNT, "N", "512", 1, ANY,
     "Open requests per user, long polls included"},
    {"max-connections", AT(max_connections), COUNT, "N", "4096", 4, 1000000,
     "Open connections in all"},
    {"max-crashes", AT(max_crashes), COUNT, "N", "2", 1, ANY,
     "Fail a job once the server has died this often while running it alone"},
    {"client-timeout", AT(client_timeout), DURATION, "TIME", "60s", 1, 86400,
     "Drop a client that is silent or sends under 1 KiB/s for this long"},
    {"upload-lifetime", AT(upload_lifetime), DURATION, "TIME", "24h", 1, TEN_YEARS,
     "How long an upload that no dataset uses is kept"},
    {"min-free-disk", AT(min_free_disk), SIZE, "SIZE", "128M", 0, ANY,
     "Store nothing new when it would leave less space than this"},
    {"cache-memory", AT(cache_memory), SIZE, "SIZE", "512M", 0, ANY,
     "The most of that memory for recently used datasets"},
    {"slurm-folder", AT(slurm_folder), TEXT, "DIR", NULL, 0, 0,
     "Run large jobs on Slurm, through this folder that the nodes share"},
    {"slurm-program", AT(slurm_program), TEXT, "FILE", NULL, 0, 0,
     "The path of taxashift on the nodes, if it differs"},
    {"slurm-options", AT(slurm_options), TEXT, "OPTIONS", NULL, 0, 0,
     "More arguments for sbatch"},
    {"slurm-min-seconds", AT(slurm_min_seconds), COUNT, "N", "60", 0, ANY,
     "A job estimated to need fewer seconds stays local"},
    {"slurm-max-elements", AT(slurm_max_elements), COUNT, "N", "100", 1, 1000000,
     "The most elements in one job's array"},
    {"slurm-attempts", AT(slurm_attempts), COUNT, "N", "3", 1, 100,
     "How often an element is tried"},
};

static const struct {
    value_kind kind;
    const char *suffix;
    size_t factor;
} units[] = {
    {COUNT, "", 1},
    {SIZE, "", 1}, {SIZE, "K", 1 << 10}, {SIZE, "M", 1 << 20}, {SIZE, "G", 1 << 30},
    {SIZE, "T", (size_t)1 << 40},
    {DURATION, "", 1}, {DURATION, "s", 1}, {DURATION, "m", 60}, {DURATION, "h", 3600},
    {DURATION, "d", 86400},
};
// clang-format on

static char *variable_of(const setting *row)
{
    g_autofree char *upper = g_ascii_strup(row->name, -1);
    return g_strconcat("TAXASHIFT_", g_strdelimit(upper, "-", '_'), NULL);
}

static bool parse_number(value_kind kind, const char *text, size_t *value)
{
    char *suffix = NULL;
    guint64 number = g_ascii_strtoull(text, &suffix, 10);
    for (size_t i = 0; i < G_N_ELEMENTS(units) && g_ascii_isdigit(*text); i++) {
        if (units[i].kind == kind && g_ascii_strcasecmp(suffix, units[i].suffix) == 0) {
            return g_size_checked_mul(value, number, units[i].factor);
        }
    }
    return false;
}

bool txs_parse_size(const char *text, size_t *bytes)
{
    return parse_number(SIZE, text, bytes);
}

static bool assign(txs_settings *settings, const setting *row, const char *text, const char *source,
                   GError **error)
{
    static const char *const yes[] = {"1", "true", "yes", NULL};
    static const char *const no[] = {"0", "false", "no", NULL};
    static const char *const wanted[] = {
        [COUNT] = "a whole number",
        [SIZE] = "a number of bytes, or of K, M, G or T as in 512M,",
        [DURATION] = "a number of seconds, or of m, h or d as in 12h,",
    };
    void *field = (char *)settings + row->offset;
    if (row->kind == TEXT) {
        *(char **)field = g_strdup(text);
        return true;
    }
    if (row->kind == FLAG) {
        *(bool *)field = g_strv_contains(yes, text);
        return *(bool *)field || g_strv_contains(no, text) ||
               txs_fail(error, TXS_ERROR_INVALID, "%s takes true or false, not \"%s\".", source,
                        text);
    }
    size_t *number = field;
    return (parse_number(row->kind, text, number) && *number >= row->least &&
            *number <= row->most) ||
           txs_fail(error, TXS_ERROR_INVALID, "%s takes %s from %zu to %zu, not \"%s\".", source,
                    wanted[row->kind], row->least, row->most, text);
}

static bool complete(txs_settings *settings, GError **error)
{
    if (settings->max_memory == 0) {
        settings->max_memory = txs_available_memory("/") / 2;
    }
    settings->max_memory = MIN(settings->max_memory, txs_address_room() / 2);
    if (settings->data == NULL) {
        return txs_fail(error, TXS_ERROR_INVALID,
                        "Name the data folder with --data or TAXASHIFT_DATA.");
    }
    return (settings->tls_cert == NULL) == (settings->tls_key == NULL) ||
           txs_fail(error, TXS_ERROR_INVALID, "--tls-cert and --tls-key go together.");
}

/* What the command line says of one setting. */
typedef struct {
    char **texts;
    gboolean flag;
    char *variable;
    char *help;
} given;

static bool resolve(txs_settings *settings, const setting *row, const given *option, GError **error)
{
    g_autofree char *flag = g_strconcat("--", row->name, NULL);
    if (option->texts != NULL) {
        /* A repeated list grows; any other repeated flag takes its last value. */
        g_autofree char *text = row->offset == AT(allow_origin)
                                    ? g_strjoinv(",", option->texts)
                                    : g_strdup(option->texts[g_strv_length(option->texts) - 1]);
        return assign(settings, row, text, flag, error);
    }
    if (option->flag) {
        return assign(settings, row, "true", flag, error);
    }
    const char *inherited = g_getenv(option->variable);
    if (inherited != NULL && *inherited != '\0') {
        return assign(settings, row, inherited, option->variable, error);
    }
    return row->fallback == NULL || assign(settings, row, row->fallback, flag, error);
}

bool txs_settings_parse(txs_settings *settings, txs_settings_scope scope, GOptionContext *context,
                        int *argc, char ***argv, GError **error)
{
    *settings = (txs_settings){0};
    size_t count = scope == TXS_SETTINGS_ALL ? G_N_ELEMENTS(table) : 1;
    given options[G_N_ELEMENTS(table)] = {0};
    GOptionEntry entries[G_N_ELEMENTS(table) + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        const setting *row = &table[i];
        given *option = &options[i];
        option->variable = variable_of(row);
        option->help =
            row->fallback != NULL
                ? g_strdup_printf("%s (default %s; %s)", row->help, row->fallback, option->variable)
                : g_strdup_printf("%s (%s)", row->help, option->variable);
        entries[i] = (GOptionEntry){
            .long_name = row->name,
            .arg = row->kind == FLAG ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
            .arg_data = row->kind == FLAG ? (void *)&option->flag : (void *)&option->texts,
            .description = option->help,
            .arg_description = row->placeholder,
        };
    }
    g_option_context_add_main_entries(context, entries, NULL);
    bool parsed = g_option_context_parse(context, argc, argv, error);
    for (size_t i = 0; i < count; i++) {
        parsed = parsed && resolve(settings, &table[i], &options[i], error);
        g_strfreev(options[i].texts);
        g_free(options[i].variable);
        g_free(options[i].help);
    }
    return parsed && complete(settings, error);
}

void txs_settings_clear(txs_settings *settings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (table[i].kind == TEXT) {
            g_clear_pointer((char **)((char *)settings + table[i].offset), g_free);
        }
    }
}
