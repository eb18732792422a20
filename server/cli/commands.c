#include "server/cli/commands.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_bool stop_asked;

static void ask_to_stop(int signal_number G_GNUC_UNUSED)
{
    stop_asked = true;
}

static bool may_go_on(void *context G_GNUC_UNUSED)
{
    return !stop_asked;
}

txs_control txs_command_until_signal(void)
{
    struct sigaction stop = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
    /* A terminal that closes sends this, unless nohup has it ignored. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) {
        sigaction(SIGHUP, &stop, NULL);
    }
    return (txs_control){.checkpoint = may_go_on};
}

int txs_command_exit(const GError *error, int status)
{
    if (error == NULL) {
        return 0;
    }
    fprintf(stderr, "taxashift: %s\n", error->message);
    return status;
}

bool txs_command_parse(const txs_usage *usage, txs_settings *settings, int *argc, char ***argv,
                       GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(usage->arguments);
    g_option_context_set_summary(context, usage->summary);
    if (usage->options != NULL) {
        g_option_context_add_main_entries(context, usage->options, NULL);
    }
    return txs_settings_parse(settings, usage->scope, context, argc, argv, error);
}
