/* GLib is not built with ThreadSanitizer and locks with bare futexes, so the sanitizer would take
 * every guarded access for a race. In that build only, these definitions stand before GLib's own,
 * call them, and tell the sanitizer of the order that they guarantee. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name)                                                                                 \
    ({                                                                                             \
        static void *cached;                                                                       \
        void *found = __atomic_load_n(&cached, __ATOMIC_RELAXED);                                  \
        if (found == NULL) {                                                                       \
            found = dlsym(RTLD_NEXT, #name);                                                       \
            __atomic_store_n(&cached, found, __ATOMIC_RELAXED);                                    \
        }                                                                                          \
        (__typeof__(&(name)))found;                                                                \
    })

/* What GLib does to memory inside its own locks and reference counts cannot be judged. */
const char *__tsan_default_suppressions(void); // NOLINT(bugprone-reserved-identifier)
const char *__tsan_default_suppressions(void)  // NOLINT(bugprone-reserved-identifier)
{
    return "called_from_lib:libglib-2.0.so\ncalled_from_lib:libgobject-2.0.so\n"
           "called_from_lib:libgio-2.0.so\n";
}

void g_mutex_lock(GMutex *mutex)
{
    REAL(g_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

gboolean g_mutex_trylock(GMutex *mutex)
{
    gboolean locked = REAL(g_mutex_trylock)(mutex);
    if (locked) {
        __tsan_acquire(mutex);
    }
    return locked;
}

void g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_cond_wait)(cond, mutex);
    __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time)
{
    __tsan_release(mutex);
    gboolean signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);
    __tsan_acquire(mutex);
    return signalled;
}

gboolean(g_once_init_enter)(volatile void *location)
{
    gboolean first = REAL(g_once_init_enter)(location);
    __tsan_acquire((void *)location);
    return first;
}

void(g_once_init_leave)(volatile void *location, gsize result)
{
    __tsan_release((void *)location);
    REAL(g_once_init_leave)(location, result);
}

static _Thread_local GDestroyNotify pending_clear;

static void acquire_and_clear(void *box)
{
    __tsan_acquire(box);
    if (pending_clear != NULL) {
        pending_clear(box);
    }
}

void g_atomic_rc_box_release_full(gpointer box, GDestroyNotify clear)
{
    __tsan_release(box);
    pending_clear = clear;
    REAL(g_atomic_rc_box_release_full)(box, acquire_and_clear);
}

gboolean g_atomic_ref_count_dec(gatomicrefcount *count)
{
    __tsan_release(count);
    gboolean last = REAL(g_atomic_ref_count_dec)(count);
    __tsan_acquire(count);
    return last;
}

/* A pool's function gets this as its user data. */
typedef struct {
    GFunc function;
    void *data;
} pool_work;

static void work_in_order(void *item, void *data)
{
    pool_work *work = data;
    __tsan_acquire(item);
    work->function(item, work->data);
    __tsan_release(work);
}

GThreadPool *g_thread_pool_new(GFunc function, gpointer data, gint max_threads, gboolean exclusive,
                               GError **error)
{
    pool_work *work = g_memdup2(&(pool_work){function, data}, sizeof(pool_work));
    return REAL(g_thread_pool_new)(work_in_order, work, max_threads, exclusive, error);
}

gboolean g_thread_pool_push(GThreadPool *pool, gpointer item, GError **error)
{
    __tsan_release(item);
    return REAL(g_thread_pool_push)(pool, item, error);
}

void g_thread_pool_free(GThreadPool *pool, gboolean immediate, gboolean wait)
{
    pool_work *work = pool->user_data;
    REAL(g_thread_pool_free)(pool, immediate, wait);
    if (wait) {
        __tsan_acquire(work);
        g_free(work);
    }
}
