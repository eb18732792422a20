#include "server/cli/commands.h"

#include <stdio.h>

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
