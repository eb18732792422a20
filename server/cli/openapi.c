/* `taxashift openapi`. */
#include "api/base/schema.h"
#include "api/base/writer.h"
#include "server/cli/commands.h"

int txs_command_openapi(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context,
                                 "Writes the OpenAPI document, which has every job's fields and "
                                 "defaults,\nto standard output.");
    if (g_option_context_parse(context, &argc, &argv, &error) && argc > 1) {
        txs_fail(&error, TXS_ERROR_INVALID, "Usage: taxashift openapi");
    }
    if (error != NULL) {
        return txs_command_exit(error, TXS_EXIT_USAGE);
    }
    g_auto(txs_writer) writer = txs_writer_to_stream(stdout);
    txs_write_bytes(&writer, txs_openapi_text());
    txs_writer_finish(&writer, &error);
    return txs_command_exit(error, 1);
}
