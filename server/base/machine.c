#include "server/base/machine.h"

#include "core/base/numeric.h"

#include <fcntl.h>
#include <glib.h>
#include <jansson.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* OpenBLAS maps this for each thread that is in it at once, and spins for ever if it cannot. */
#define BLAS_BUFFER_BYTES ((size_t)128 << 20)
#define LEAST_BLAS_CALLERS 2

/* "max", like a missing text or 0, is no limit. */
static size_t limit_of(const char *text, size_t unit)
{
    size_t count = text != NULL ? g_ascii_strtoull(text, NULL, 10) : 0;
    size_t bytes = 0;
    return count > 0 && g_size_checked_mul(&bytes, count, unit) ? bytes : SIZE_MAX;
}

/* The limit of a group binds all below it. A container may see only its own group, as the top. */
static size_t least_on_path(const char *mount, const char *group, const char *name)
{
    g_autofree char *path = g_build_filename(mount, group, name, NULL);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    g_autofree char *parent = g_path_get_dirname(group);
    size_t above = strcmp(parent, group) != 0 ? least_on_path(mount, parent, name) : SIZE_MAX;
    return MIN(limit_of(text, 1), above);
}

static size_t control_group_limit(const char *root)
{
    static const struct {
        const char *controller; /* none in version 2 */
        const char *file;
    } limits[] = {{"", "memory.max"}, {"", "memory.high"}, {"memory", "memory.limit_in_bytes"}};
    g_autofree char *path = g_build_filename(root, "proc/self/cgroup", NULL);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text != NULL ? text : "", "\n", -1);
    size_t least = SIZE_MAX;
    for (char **line = lines; *line != NULL; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        for (size_t i = 0; i < G_N_ELEMENTS(limits) && g_strv_length(fields) == 3; i++) {
            if (strcmp(fields[1], limits[i].controller) == 0) {
                g_autofree char *mount = g_build_filename(root, "sys/fs/cgroup", fields[1], NULL);
                size_t limit = least_on_path(mount, fields[2], limits[i].file);
                least = MIN(least, limit);
            }
        }
    }
    return least;
}

/* Not every cluster enforces its allocations with control groups. */
static size_t slurm_limit(void)
{
    const size_t megabyte = (size_t)1 << 20;
    size_t per_node = limit_of(g_getenv("SLURM_MEM_PER_NODE"), megabyte);
    size_t per_processor = limit_of(g_getenv("SLURM_MEM_PER_CPU"), megabyte);
    size_t for_processors = limit_of(g_getenv("SLURM_CPUS_ON_NODE"), per_processor);
    return MIN(per_node, for_processors);
}

static size_t address_limit(void)
{
    struct rlimit all;
    struct rlimit data;
    getrlimit(RLIMIT_AS, &all);
    getrlimit(RLIMIT_DATA, &data);
    return MIN(all.rlim_cur, data.rlim_cur);
}

/* These limits count what is mapped and never touched: libraries, stacks and OpenBLAS's buffers. */
size_t txs_address_room(void)
{
    size_t limit = address_limit();
    size_t mapped = txs_memory_use_now().mapped + LEAST_BLAS_CALLERS * BLAS_BUFFER_BYTES;
    return limit == SIZE_MAX ? limit : MAX(limit - MIN(mapped, limit), limit / 8);
}

/* GLib ends the process when it gets no memory or thread, and only its message tells that from a
 * fault. This allocates nothing. */
static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message,
                           void *data)
{
    if (strstr(message, "failed to allocate") == NULL &&
        strstr(message, "creating thread") == NULL) {
        g_log_default_handler(domain, level, message, data);
        return;
    }
    if (address_limit() < SIZE_MAX) {
        fprintf(stderr, "taxashift: Out of memory under the ulimit of %zu MiB.\n",
                address_limit() >> 20);
    } else {
        fputs("taxashift: The system has no more memory.\n", stderr);
    }
    _exit(TXS_EXIT_NO_MEMORY);
}

void txs_prepare_allocator(void)
{
    if (address_limit() < SIZE_MAX) {
        /* A heap for each thread would map 64 MiB apiece. */
        mallopt(M_ARENA_MAX, 1);
        /* The turns that there are no addresses for are taken for good. */
        size_t callers = LEAST_BLAS_CALLERS + txs_address_room() / 8 / BLAS_BUFFER_BYTES;
        for (; callers < TXS_MOST_BLAS_CALLERS; callers++) {
            txs_blas_enter();
        }
    }
    /* Or jansson would drop values, and call good text invalid, when it is refused memory. */
    json_set_alloc_funcs(g_malloc, g_free);
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
}

size_t txs_available_memory(const char *root)
{
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t group = control_group_limit(root);
    size_t allocation = slurm_limit();
    size_t addresses = txs_address_room();
    return MIN(MIN(machine, addresses), MIN(group, allocation));
}

txs_memory_use txs_memory_use_read(int statm)
{
    char text[128] = "";
    char *next = text;
    size_t bytes[3] = {0};
    if (pread(statm, text, sizeof text - 1, 0) > 0) {
        for (size_t i = 0; i < G_N_ELEMENTS(bytes); i++) {
            bytes[i] = g_ascii_strtoull(next, &next, 10) * (size_t)sysconf(_SC_PAGESIZE);
        }
    }
    return (txs_memory_use){bytes[0], bytes[1], bytes[1] - bytes[2]};
}

txs_memory_use txs_memory_use_now(void)
{
    int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (statm < 0) {
        return (txs_memory_use){0};
    }
    txs_memory_use use = txs_memory_use_read(statm);
    close(statm);
    return use;
}

/* Left to itself, the allocator keeps up to 64 MiB of freed memory at the top of each thread's
 * heap, where no trimming reaches it. */
void txs_bound_heaps(size_t max_memory)
{
    const size_t largest_in_heap = (size_t)32 << 20;
    mallopt(M_MMAP_THRESHOLD, (int)MIN(max_memory / 256, largest_in_heap));
    mallopt(M_TRIM_THRESHOLD, (int)MIN(max_memory / 256, 2 * largest_in_heap));
}
