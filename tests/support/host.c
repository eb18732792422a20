#include "tests/support/host.h"

#include <string.h>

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

typedef struct {
    const txs_job *job;
    txs_control control;
    GBytes **outputs;
} task_loop;

static bool run_task(void *data, size_t index, GError **error)
{
    task_loop *loop = data;
    loop->outputs[index] = txs_job_run_task(loop->job, index, loop->control, error);
    return loop->outputs[index] != NULL;
}

static bool run_stages(json_t *spec, const txs_host *host, txs_control control, txs_output *output,
                       GError **error)
{
    txs_cost cost;
    txs_control silent = txs_control_part(control, 0);
    if (!txs_job_check(spec, host, &cost, error)) {
        return false;
    }
    g_autoptr(txs_job) job = txs_job_plan(spec, host, silent, error);
    if (job == NULL) {
        return false;
    }
    size_t num_tasks = txs_job_num_tasks(job);
    task_loop loop = {job, silent, g_new0(GBytes *, num_tasks)};
    bool done = txs_parallel_for(control, num_tasks, run_task, &loop, error) &&
                txs_job_merge(job, loop.outputs, silent, output, error);
    for (size_t i = 0; i < num_tasks; i++) {
        g_bytes_unref(loop.outputs[i]);
    }
    g_free(loop.outputs);
    return done;
}

void txs_test_gather(txs_output *output)
{
    for (size_t k = 0; k < TXS_MOST_LONG_LISTS && output->lists[k].name != NULL; k++) {
        const txs_long_list *list = &output->lists[k];
        json_t *items = json_array();
        for (size_t i = 0; i < list->length; i++) {
            json_array_append_new(items, list->item(list->source, i));
        }
        json_object_set_new(output->result, list->name, items);
    }
}

bool txs_job_run(json_t *spec, const txs_host *host, txs_control control, txs_output *output,
                 GError **error)
{
    bool done = run_stages(spec, host, control, output, error);
    txs_test_gather(output);
    return done;
}

bool txs_test_revise(txs_output *output, const json_t *query, GError **error)
{
    const txs_job_type *type = txs_job_type_find(txs_json_get_text(output->result, "type"));
    bool done = type->revise(output, query, (txs_control){0}, error);
    txs_test_gather(output);
    return done;
}

static bool discard(void *context G_GNUC_UNUSED, const char *data G_GNUC_UNUSED,
                    size_t size G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

bool txs_job_run_to_text(json_t *spec, const txs_host *host, GError **error)
{
    g_auto(txs_output) output = {0};
    if (!run_stages(spec, host, (txs_control){0}, &output, error)) {
        return false;
    }
    g_auto(txs_writer) writer = txs_writer_to(discard, NULL, (txs_control){0});
    txs_output_write(&output, &writer);
    return txs_writer_finish(&writer, error);
}

json_t *txs_test_members(const char *members)
{
    g_autofree char *text =
        g_strdelimit(g_strconcat("{", members != NULL ? members : "", "}", NULL), "'", '"');
    json_t *object = json_loads(text, 0, NULL);
    g_assert(object != NULL);
    return object;
}

#define TIDY "'abundance': 'counts.csv', 'samples': 'samples.csv', "
#define WITH_SUBJECTS TIDY "'subjects': 'subjects.csv', "
#define UNTREATED                                                                                  \
    "'abundance': 'counts.csv.gz', 'samples': 'samples.csv', 'taxonomy': 'taxonomy.csv.gz', "      \
    "'interventions': []"
#define INULIN                                                                                     \
    "'abundance': 'otu_table_97.txt', 'samples': 'meta_data.csv', "                                \
    "'interventions': [{'name': 'inulin', 'column': 'Diet', 'level': 'Inulin', 'after': 0}]"

/* A name is a folder, and after a space what sets this import of it apart. */
static const struct {
    const char *name;
    const char *import;
} reference_studies[] = {
    {"diet", WITH_SUBJECTS "'interventions': ['Plant', 'Animal']"},
    {"postpartum", WITH_SUBJECTS "'interventions': ['postpartum']"},
    {"aquaculture", TIDY "'interventions': ['pH', 'AS']"},
    {"simulated", WITH_SUBJECTS "'interventions': ['P1']"},
    {"yogurt", TIDY "'interventions': ['yogurt', 'yogurt_oats']"},
    {"fermented", TIDY "'interventions': ['fiber', 'fermented']"},
    {"fermented with taxonomy", TIDY "'taxonomy': 'taxonomy.csv', 'interventions': []"},
    {"crohns", UNTREATED},
    {"eggs", UNTREATED},
    {"gut-purge", UNTREATED},
    {"pig-starch", UNTREATED},
    {"antibiotics", TIDY "'schedule': 'schedule.csv'"},
    {"probiotic",
     TIDY "'interventions': [{'name': 'lgg', 'column': 'arm', 'level': 'LGG', 'after': 0}]"},
    {"as_published/inulin", INULIN},
    {"as_published/inulin with loads", INULIN ", 'loads': 'qPCR.csv'"},
    {"aquaculture as amounts", TIDY "'interventions': ['pH', 'AS'], 'scale': 'absolute'"},
};

txs_study *txs_reference_import(json_t *spec, const char *folder)
{
    const char *roles[] = {"abundance", "samples",  "subjects",    "schedule",
                           "loads",     "taxonomy", "measurements"};
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++) {
        const char *file = txs_json_get_text(spec, roles[i]);
        if (file != NULL) {
            g_autofree char *path =
                g_build_filename(g_getenv("TAXASHIFT_REFERENCE"), "studies", folder, file, NULL);
            json_object_set_new(spec, roles[i], json_string(path));
        }
    }
    g_autoptr(GError) error = NULL;
    g_auto(txs_output) output = {0};
    txs_host host = txs_test_host(NULL);
    txs_job_run(spec, &host, (txs_control){0}, &output, &error);
    g_assert_no_error(error);
    return g_steal_pointer(&output.study);
}

txs_study *txs_reference_study(const char *name)
{
    if (g_getenv("TAXASHIFT_REFERENCE") == NULL) {
        return NULL;
    }
    g_autoptr(json_t) spec = json_pack("{s:s, s:s}", "type", "import", "name", name);
    g_autofree char *folder = g_strndup(name, strcspn(name, " "));
    for (size_t i = 0; i < G_N_ELEMENTS(reference_studies); i++) {
        if (strcmp(reference_studies[i].name, name) == 0) {
            json_object_update_new(spec, txs_test_members(reference_studies[i].import));
        }
    }
    return txs_reference_import(spec, folder);
}

char *txs_test_table(const txs_output *output, const json_t *query)
{
    g_autoptr(GError) error = NULL;
    GString *text = g_string_new(NULL);
    g_auto(txs_writer) writer = txs_writer_to_string(text);
    txs_job_type_find(txs_json_get_text(output->result, "type"))->table(output, query, &writer);
    txs_writer_finish(&writer, &error);
    return g_string_free(text, false);
}

GBytes *txs_test_view_text(txs_test_view *view, const txs_study *study, json_t *request,
                           GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(txs_writer) writer = txs_writer_to_string(text);
    return view(study, request, &writer, error) && txs_writer_finish(&writer, error)
               ? g_bytes_new(text->str, text->len)
               : NULL;
}
