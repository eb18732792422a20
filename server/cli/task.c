#include "server/cli/task.h"

#include "server/cli/commands.h"
#include "server/jobs/array_files.h"

#define MAX_WORKERS 4096

static int allotted_processors(void)
{
    guint64 count = 1;
    const char *text = g_getenv("SLURM_CPUS_PER_TASK");
    if (text != NULL) {
        g_ascii_string_to_unsigned(text, 10, 1, MAX_WORKERS, &count, NULL);
    }
    return (int)count;
}

int txs_command_task(int argc, char **argv)
{
    g_autoptr(GOptionContext) options = g_option_context_new("FOLDER ELEMENT");
    g_option_context_set_summary(
        options, "Runs one element of a job that the server sent to Slurm, on as many workers as\n"
                 "SLURM_CPUS_PER_TASK says. The server writes this command; people need not.");
    g_autoptr(GError) error = NULL;
    guint64 element = 0;
    if (!g_option_context_parse(options, &argc, &argv, &error) || argc != 3 ||
        !g_ascii_string_to_unsigned(argv[2], 10, 0, G_MAXUINT32, &element, &error)) {
        g_printerr("taxashift task: %s\n",
                   error != NULL ? error->message : "Give a folder and an element's number.");
        return TXS_EXIT_USAGE;
    }
    if (!txs_array_run_element(argv[1], element, allotted_processors(), &error)) {
        g_printerr("taxashift task: %s\n", error->message);
        return 1;
    }
    return 0;
}
