#include "server/jobs/array_files.h"

#include "core/base/record.h"
#include "server/process/error_codec.h"

#define INPUT_KIND "cluster input"
#define OUTPUT_KIND "cluster output"
#define VERSION 1
/* A long element reports more rarely, to spare the shared disk. */
#define MAX_REPORT_SECONDS 15

size_t txs_array_first_task(size_t num_tasks, size_t num_elements, size_t element)
{
    return num_tasks * element / num_elements;
}

GBytes *txs_array_file_read(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *contents = NULL;
    size_t length = 0;
    return g_file_get_contents(path, &contents, &length, error) ? g_bytes_new_take(contents, length)
                                                                : NULL;
}

bool txs_array_file_write(const char *folder, const char *name, GBytes *bytes, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                    (gssize)g_bytes_get_size(bytes), G_FILE_SET_CONTENTS_CONSISTENT,
                                    0600, error);
}

char *txs_array_checksum(GBytes *input)
{
    return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, input);
}

static void put_json(GVariantDict *record, const char *name, const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    txs_record_put_text(record, name, text);
    free(text);
}

static json_t *read_json(txs_reader *reader, const char *name)
{
    g_autofree char *text = txs_reader_text(reader, name);
    json_t *value = text != NULL ? json_loads(text, 0, NULL) : NULL;
    reader->damaged |= value == NULL;
    return value;
}

GBytes *txs_array_encode_input(const json_t *spec, const txs_snapshot *snapshot, size_t num_tasks,
                               size_t num_elements)
{
    GVariantDict *record = txs_record_new(INPUT_KIND, VERSION);
    g_autoptr(GBytes) lent = txs_snapshot_encode(snapshot);
    txs_record_put_text(record, "program", TXS_VERSION);
    put_json(record, "spec", spec);
    txs_record_put_bytes(record, "snapshot", lent);
    txs_record_put_size(record, "tasks", num_tasks);
    txs_record_put_size(record, "elements", num_elements);
    return txs_record_finish(record);
}

double txs_array_read_progress(const char *folder, size_t element)
{
    g_autofree char *name = g_strdup_printf("%zu.progress", element);
    g_autoptr(GBytes) text = txs_array_file_read(folder, name, NULL);
    double fraction = text != NULL ? g_ascii_strtod(g_bytes_get_data(text, NULL), NULL) : 0;
    return fraction > 0 ? MIN(fraction, 1) : 0;
}

/* A record's own checks do not see a changed byte inside an array. */
static char *checksum_of_outputs(const char *input_checksum, GBytes *const *outputs, size_t count)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, (const guchar *)input_checksum, -1);
    for (size_t i = 0; i < count; i++) {
        g_checksum_update(sum, g_bytes_get_data(outputs[i], NULL),
                          (gssize)g_bytes_get_size(outputs[i]));
    }
    return g_strdup(g_checksum_get_string(sum));
}

bool txs_array_read_output(const char *folder, size_t element, const char *checksum,
                           GBytes **outputs, size_t count, GError **error)
{
    g_autofree char *name = g_strdup_printf("%zu.output", element);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) bytes = txs_array_file_read(folder, name, &failure);
    if (bytes == NULL) {
        return txs_fail(error, TXS_ERROR_CORRUPT, "%s", failure->message);
    }
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, bytes, OUTPUT_KIND, VERSION, error)) {
        return false;
    }
    g_autoptr(GBytes) fault =
        txs_reader_has(&reader, "fault") ? txs_reader_bytes(&reader, "fault") : NULL;
    size_t num_outputs = fault != NULL ? 0 : count;
    for (size_t i = 0; i < num_outputs; i++) {
        g_autofree char *field = g_strdup_printf("%zu", i);
        outputs[i] = txs_reader_bytes(&reader, field);
    }
    g_autofree char *stated = txs_reader_text(&reader, "checksum");
    g_autofree char *found =
        reader.damaged ? NULL : checksum_of_outputs(checksum, outputs, num_outputs);
    reader.damaged |= g_strcmp0(stated, found) != 0;
    if (!txs_reader_check(&reader, error)) {
        for (size_t i = 0; i < num_outputs; i++) {
            g_clear_pointer(&outputs[i], g_bytes_unref);
        }
        return false;
    }
    return fault == NULL || txs_error_decode(fault, error);
}

typedef struct {
    int idle_workers;
    const char *folder;
    size_t element;
    const txs_job *job;
    size_t first_task;
    size_t num_tasks;
    GBytes **outputs;
    GMutex mutex; /* guards the rest */
    double done;
    gint64 next_report;
    int reports;
    bool abandoned;
} element_run;

static bool report_progress(void *context)
{
    element_run *run = context;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->mutex);
    if (g_get_monotonic_time() >= run->next_report) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        g_ascii_dtostr(text, sizeof text, run->done);
        g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
        g_autofree char *name = g_strdup_printf("%zu.progress", run->element);
        g_autoptr(GError) error = NULL;
        txs_array_file_write(run->folder, name, bytes, &error);
        run->abandoned = g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
        int seconds = MIN(1 + run->reports / 10, MAX_REPORT_SECONDS);
        run->next_report = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
        run->reports++;
    }
    return !run->abandoned;
}

static void advance(void *context, double fraction)
{
    element_run *run = context;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&run->mutex);
    run->done += fraction;
}

static void share(void *context, txs_loop *loop)
{
    element_run *run = context;
    txs_share_with_threads(&run->idle_workers, loop);
}

static txs_control control_of(element_run *run, double weight)
{
    return (txs_control){run, report_progress, advance, share, weight, NULL};
}

static bool run_task(void *data, size_t index, GError **error)
{
    element_run *run = data;
    run->outputs[index] = txs_job_run_task(run->job, run->first_task + index,
                                           control_of(run, 1 / (double)run->num_tasks), error);
    return run->outputs[index] != NULL;
}

static bool run_tasks(element_run *run, const char *checksum, GError **error)
{
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_set_size(outputs, (int)run->num_tasks);
    run->outputs = (GBytes **)outputs->pdata;
    g_autoptr(GError) fault = NULL;
    bool done = txs_parallel_for(control_of(run, 0), run->num_tasks, run_task, run, &fault);
    if (!done && !g_error_matches(fault, TXS_ERROR, TXS_ERROR_INVALID) &&
        !g_error_matches(fault, TXS_ERROR, TXS_ERROR_LIMIT)) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    GVariantDict *record = txs_record_new(OUTPUT_KIND, VERSION);
    size_t num_outputs = done ? run->num_tasks : 0;
    for (size_t i = 0; i < num_outputs; i++) {
        g_autofree char *field = g_strdup_printf("%zu", i);
        txs_record_put_bytes(record, field, run->outputs[i]);
    }
    if (!done) {
        g_autoptr(GBytes) encoded = txs_error_encode(fault);
        txs_record_put_bytes(record, "fault", encoded);
    }
    g_autofree char *seal = checksum_of_outputs(checksum, run->outputs, num_outputs);
    txs_record_put_text(record, "checksum", seal);
    g_autoptr(GBytes) bytes = txs_record_finish(record);
    g_autofree char *name = g_strdup_printf("%zu.output", run->element);
    return txs_array_file_write(run->folder, name, bytes, error);
}

static txs_job *plan_again(element_run *run, GBytes *input, GError **error)
{
    g_auto(txs_reader) reader = {0};
    if (!txs_reader_open(&reader, input, INPUT_KIND, VERSION, error)) {
        return NULL;
    }
    g_autofree char *program = txs_reader_text(&reader, "program");
    g_autoptr(json_t) spec = read_json(&reader, "spec");
    g_autoptr(GBytes) lent = txs_reader_bytes(&reader, "snapshot");
    size_t num_tasks = txs_reader_size(&reader, "tasks");
    size_t num_elements = txs_reader_size(&reader, "elements");
    if (!txs_reader_check(&reader, error)) {
        return NULL;
    }
    if (strcmp(program, TXS_VERSION) != 0) {
        txs_fail(error, TXS_ERROR_CONFLICT,
                 "The server runs taxashift %s, and this node runs " TXS_VERSION ".", program);
        return NULL;
    }
    if (run->element >= num_elements) {
        txs_fail(error, TXS_ERROR_INVALID, "The job has only %zu elements.", num_elements);
        return NULL;
    }
    g_autoptr(txs_snapshot) snapshot = txs_snapshot_decode(lent, error);
    if (snapshot == NULL) {
        return NULL;
    }
    txs_host host = txs_snapshot_host(snapshot);
    g_autoptr(txs_job) job = txs_job_plan(spec, &host, control_of(run, 0), error);
    if (job != NULL && txs_job_num_tasks(job) != num_tasks) {
        txs_fail(error, TXS_ERROR_CONFLICT, "The server planned %zu tasks, and this node %zu.",
                 num_tasks, txs_job_num_tasks(job));
        return NULL;
    }
    run->first_task = txs_array_first_task(num_tasks, num_elements, run->element);
    run->num_tasks =
        txs_array_first_task(num_tasks, num_elements, run->element + 1) - run->first_task;
    return g_steal_pointer(&job);
}

bool txs_array_run_element(const char *folder, size_t element, int workers, GError **error)
{
    g_autoptr(GBytes) input = txs_array_file_read(folder, "input", error);
    if (input == NULL) {
        return false;
    }
    g_autofree char *checksum = txs_array_checksum(input);
    element_run run = {.idle_workers = workers - 1, .folder = folder, .element = element};
    g_mutex_init(&run.mutex);
    g_autoptr(txs_job) job = plan_again(&run, input, error);
    g_clear_pointer(&input, g_bytes_unref);
    run.job = job;
    bool done = job != NULL && run_tasks(&run, checksum, error);
    g_mutex_clear(&run.mutex);
    return done;
}
