/* `taxashift serve`. The main thread starts the parts, ticks until a signal, and stops them. */
#include "server/base/log.h"
#include "server/base/machine.h"
#include "server/cli/commands.h"
#include "server/http/server.h"
#include "server/process/job_process.h"

#include <cblas.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

enum {
    TICK_MICROSECONDS = 100000
};

static void prepare_daemon(void)
{
    signal(SIGPIPE, SIG_IGN);
    /* The usual soft limit of 1024 files is below --max-connections. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 65536));
        setrlimit(RLIMIT_NOFILE, &files);
    }
    txs_log_capture_glib();
}

static void announce(const txs_settings *settings, txs_service *service, const txs_http *http)
{
    txs_log("start",
            json_pack("{s:s, s:s, s:o, s:o, s:s}", "version", TXS_VERSION, "url",
                      txs_http_url(http), "workers",
                      txs_json_size(txs_runner_load(service->runner).workers), "max_memory",
                      txs_json_size(settings->max_memory), "blas_core", openblas_get_corename()));
    if (txs_address_room() < SIZE_MAX) {
        g_message("A ulimit bounds this process's memory, so --max-memory is %zu MiB.",
                  settings->max_memory >> 20);
    }
    printf("taxashift is listening on %s\n", txs_http_url(http));
    g_autofree char *token = g_build_filename(settings->data, TXS_ADMIN_TOKEN_NAME, NULL);
    if (g_file_test(token, G_FILE_TEST_EXISTS)) {
        printf("The administrator's token is in %s\n", token);
    }
    fflush(stdout);
}

static bool serve(const txs_settings *settings, GError **error)
{
    txs_control running = txs_command_until_signal();
    prepare_daemon();
    txs_bound_heaps(settings->max_memory);
    g_autoptr(txs_service) service = txs_service_open(settings, txs_http_wake, error);
    g_autoptr(txs_http) http = service != NULL ? txs_http_new(settings, error) : NULL;
    if (http == NULL || !txs_service_start(service, error)) {
        return false;
    }
    if (txs_http_start(http, service, error)) {
        announce(settings, service, http);
        while (running.checkpoint(running.context)) {
            g_usleep(TICK_MICROSECONDS);
            txs_http_tick(http);
        }
    }
    txs_http_stop(http);
    txs_log("stop", json_object());
    return *error == NULL;
}

/* Its argument is the daemon's --max-memory. */
int txs_command_job_process(int argc, char **argv)
{
    size_t max_memory = 0;
    if (argc != 2 || !txs_parse_size(argv[1], &max_memory)) {
        return TXS_EXIT_USAGE;
    }
    txs_log_capture_glib();
    txs_bound_heaps(max_memory);
    return txs_job_process_serve();
}

int txs_command_serve(int argc, char **argv)
{
    const txs_usage usage = {
        .summary =
            "Serves the REST API and the front end until SIGTERM or SIGINT. The first start\n"
            "writes the administrator's token to admin.token in the data folder.\n"
            "A SIZE takes K, M, G or T (powers of 1024), and a TIME takes s, m, h or d.\n"
            "A flag wins over its environment variable.",
        .scope = TXS_SETTINGS_ALL,
    };
    g_autoptr(GError) error = NULL;
    g_auto(txs_settings) settings = {0};
    if (txs_command_parse(&usage, &settings, &argc, &argv, &error) && argc > 1) {
        txs_fail(&error, TXS_ERROR_INVALID, "serve takes only options, not \"%s\".", argv[1]);
    }
    if (error != NULL) {
        return txs_command_exit(error, TXS_EXIT_USAGE);
    }
    serve(&settings, &error);
    return txs_command_exit(error, 1);
}
