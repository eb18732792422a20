#include "tests/support/host.h"

static txs_study *lend_study(void *context, const char *id G_GNUC_UNUSED,
                             GError **error G_GNUC_UNUSED)
{
    return txs_study_ref(context);
}

static GBytes *read_file(void *context G_GNUC_UNUSED, const char *path, char **name, GError **error)
{
    char *content = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &content, &size, error)) {
        return NULL;
    }
    *name = g_path_get_basename(path);
    return g_bytes_new_take(content, size);
}

txs_host txs_test_host(const txs_study *study)
{
    return (txs_host){.context = (void *)study, .open_study = lend_study, .open_file = read_file};
}

txs_study *txs_reference_study(const char *name)
{
    const char *reference = g_getenv("TAXASHIFT_REFERENCE");
    if (reference == NULL) {
        return NULL;
    }
    g_autoptr(json_t) interventions =
        json_pack("{s:[s, s], s:[s], s:[s, s], s:[s]}", "diet", "Plant", "Animal", "postpartum",
                  "postpartum", "aquaculture", "pH", "AS", "simulated", "P1");
    g_autoptr(json_t) spec = json_pack("{s:s, s:s, s:O}", "type", "import", "name", name,
                                       "interventions", json_object_get(interventions, name));
    const char *files[][2] = {
        {"abundance", "counts.csv"}, {"samples", "samples.csv"}, {"subjects", "subjects.csv"}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(reference, "studies", name, files[i][1], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS)) {
            json_object_set_new(spec, files[i][0], json_string(path));
        }
    }
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    txs_host host = txs_test_host(NULL);
    txs_job_run(spec, &host, (txs_control){0}, &output, &error);
    g_assert_no_error(error);
    return g_steal_pointer(&output.study);
}
