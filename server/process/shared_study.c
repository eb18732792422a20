/* The file holds the three arrays of a txs_abundance: starts, values, taxa. */
#include "server/process/shared_study.h"

#include <sys/mman.h>
#include <unistd.h>

#define WORTH_A_FILE ((size_t)1 << 20)

static bool append(int file, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(file, (const char *)data + done, size - done);
        if (count <= 0) {
            return false;
        }
        done += (size_t)count;
    }
    return true;
}

/* Puts the file's arrays in the place of the study's own. Closes the file if it cannot. */
static bool map(txs_shared_study *shared, int file)
{
    size_t bytes = (size_t)lseek(file, 0, SEEK_END);
    size_t *starts = mmap(NULL, bytes, PROT_READ, MAP_SHARED | MAP_POPULATE, file, 0);
    if (starts == MAP_FAILED) {
        close(file);
        return false;
    }
    txs_abundance *table = &shared->study->abundance;
    size_t samples = shared->study->num_samples;
    g_free(table->starts);
    g_free(table->values);
    g_free(table->taxa);
    table->starts = starts;
    table->values = (double *)(starts + samples + 1);
    table->taxa = (uint32_t *)(table->values + starts[samples]);
    shared->file = file;
    shared->file_bytes = bytes;
    return true;
}

txs_shared_study *txs_shared_study_new(txs_study *study)
{
    txs_shared_study *shared = g_atomic_rc_box_new0(txs_shared_study);
    shared->study = study;
    const txs_abundance *table = &study->abundance;
    size_t entries = table->starts[study->num_samples];
    int file = entries * sizeof(double) >= WORTH_A_FILE ? memfd_create("study", MFD_CLOEXEC) : -1;
    if (file <= 0) {
        return shared;
    }
    if (append(file, table->starts, (study->num_samples + 1) * sizeof(size_t)) &&
        append(file, table->values, entries * sizeof(double)) &&
        append(file, table->taxa, entries * sizeof(uint32_t))) {
        map(shared, file);
    } else {
        close(file);
    }
    return shared;
}

txs_shared_study *txs_shared_study_ref(txs_shared_study *shared)
{
    return g_atomic_rc_box_acquire(shared);
}

static void clear(void *data)
{
    txs_shared_study *shared = data;
    if (shared->file > 0) {
        munmap(shared->study->abundance.starts, shared->file_bytes);
        close(shared->file);
        shared->study->abundance = (txs_abundance){0};
    }
    g_clear_pointer(&shared->study, txs_study_unref);
}

void txs_shared_study_unref(txs_shared_study *shared)
{
    g_atomic_rc_box_release_full(shared, clear);
}

GBytes *txs_shared_study_encode(const txs_shared_study *shared)
{
    txs_study rest = *shared->study;
    g_autofree size_t *empty_rows = g_new0(size_t, rest.num_samples + 1);
    if (shared->file > 0) {
        rest.abundance.starts = empty_rows;
    }
    return txs_study_encode(&rest);
}

txs_shared_study *txs_shared_study_decode(GBytes *bytes, int file, GError **error)
{
    g_autoptr(txs_shared_study) shared = g_atomic_rc_box_new0(txs_shared_study);
    shared->study = txs_study_decode(bytes, error);
    if (file > 0 && shared->study == NULL) {
        close(file);
    } else if (file > 0 && !map(shared, file)) {
        txs_fail(error, TXS_ERROR_LIMIT, "The system has no memory for this job's study.");
    }
    return *error == NULL ? g_steal_pointer(&shared) : NULL;
}
