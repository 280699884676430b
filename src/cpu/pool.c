/* A caller offers its job to idle workers, works on it, and withdraws it. It waits only for workers that are already
 * running the job, never for one to become free, so nested and simultaneous calls cannot deadlock.
 *
 * Each worker has a cache line of its own for offers. A lock or counter that all of them had to pass would cost a small
 * call on many cores more than its work does. */
#include "cpu/pool.h"

#include "support/log.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

enum { WORKER_STACK_BYTES = 16 << 20, POLLS_PER_CLOCK_READING = 32, MAX_SHARES = 32 };
static const double spin_milliseconds = 0.05;

typedef struct job {
    void (*work)(void *argument);
    void *argument;
    fenv_t environment;
    int openings; /* for workers that were busy when it began; the job is listed while there are any */
    struct job *next;
} job;

/* A worker's state is one of the first two, the address of a job that it is offered, or that plus RUNNING. Only the
 * worker sets ASLEEP or RUNNING, or ends the latter. Whoever ends ASLEEP posts `woken`. */
enum { IDLE = 0, ASLEEP = 2, RUNNING = 1 };

typedef struct worker {
    _Alignas(WFI_CACHE_LINE) _Atomic uintptr_t state;
    sem_t woken;
} worker;

/* The lock guards changes to all but the workers' states and `callers_processor`. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t finished;
    job *_Atomic listed;
    atomic_int worker_count, waiting_callers;
    atomic_int callers_processor; /* of the latest job */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER};
static worker workers[WFI_MAX_THREADS - 1];

/* From 1 in a worker, and else 0. */
static _Thread_local int own_number;

bool wfi_keep_spinning(wfi_spin *spin) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
    if (++spin->polls % POLLS_PER_CLOCK_READING)
        return true;
    const double now = wfi_milliseconds();
    if (spin->polls == POLLS_PER_CLOCK_READING)
        spin->deadline = now + spin_milliseconds;
    return now < spin->deadline;
}

static void lock_pool(void) {
    for (wfi_spin spin = {0}; pthread_mutex_trylock(&pool.lock) != 0;) {
        if (!wfi_keep_spinning(&spin)) {
            pthread_mutex_lock(&pool.lock);
            return;
        }
    }
}

static void unlock_pool(void) {
    pthread_mutex_unlock(&pool.lock);
}

/* The child of a fork has none of the other threads, so none of their jobs and waits. */
static void reset_in_child(void) {
    pool.listed = NULL;
    pool.worker_count = pool.waiting_callers = 0;
    pthread_cond_init(&pool.finished, NULL);
    unlock_pool();
}

__attribute__((constructor)) static void prepare_for_fork(void) {
    pthread_atfork(lock_pool, unlock_pool, reset_in_child);
}

static bool change_state(worker *own, uintptr_t from, uintptr_t to) {
    return atomic_compare_exchange_strong(&own->state, &from, to);
}

/* ---- Workers ---- */

static void take_an_opening(worker *own) {
    lock_pool();
    job *listed = pool.listed;
    if (listed && change_state(own, IDLE, (uintptr_t)listed) && --listed->openings == 0)
        pool.listed = listed->next;
    unlock_pool();
}

static job *await_job(worker *own) {
    for (wfi_spin spin = {0};;) {
        const uintptr_t state = own->state;
        if (state != IDLE) {
            if (change_state(own, state, state + RUNNING))
                return (job *)state; // NOLINT(performance-no-int-to-ptr)
        } else if (pool.listed) {
            take_an_opening(own);
        } else if (wfi_keep_spinning(&spin)) {
            /* On a busy machine it may wake on its caller's processor, where spinning would only keep that waiting. */
            if (sched_getcpu() == atomic_load_explicit(&pool.callers_processor, memory_order_relaxed))
                sched_yield();
        } else if (change_state(own, IDLE, ASLEEP)) {
            while (sem_wait(&own->woken) != 0)
                continue;
            spin = (wfi_spin){0};
        }
    }
}

static void *run_worker(void *argument) {
    worker *own = argument;
    own_number = (int)(own - workers) + 1;
    pthread_setname_np(pthread_self(), "warpfold");
    for (;;) {
        const job *joined = await_job(own);
        fesetenv(&joined->environment);
        joined->work(joined->argument);
        /* The job may vanish after this. Its caller either sees that, or is seen to be waiting. */
        own->state = IDLE;
        if (pool.waiting_callers) {
            lock_pool();
            pthread_cond_broadcast(&pool.finished);
            unlock_pool();
        }
    }
    return NULL;
}

/* If the system refuses a thread, the work is done by fewer. Workers leave signals to the application's threads, except
 * for their own faults, which if blocked would end the process without running its handlers. */
static void add_workers(int wanted) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (int k = 0; k < WFI_COUNT(faults); k++)
        sigdelset(&blocked, faults[k]);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    lock_pool();
    for (pthread_t thread; pool.worker_count < wanted; pool.worker_count++) {
        worker *added = &workers[pool.worker_count];
        added->state = IDLE;
        sem_init(&added->woken, 0, 0);
        if (pthread_create(&thread, &attributes, run_worker, added) != 0)
            break;
    }
    unlock_pool();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

/* ---- Callers ---- */

enum { ANY_WORKER = -1 };

/* Compilers emit this instruction only for a named processor, though all that have 64 bits take it. */
static void prefetch_to_write(const void *address) {
#ifdef __x86_64__
    __asm__ volatile("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

static bool offer(worker *to, const job *offered) {
    for (uintptr_t state = IDLE; state == IDLE || state == ASLEEP;) {
        if (atomic_compare_exchange_strong(&to->state, &state, (uintptr_t)offered)) {
            if (state == ASLEEP)
                sem_post(&to->woken);
            return true;
        }
    }
    return false;
}

/* Gives the number of workers that were asked, or ANY_WORKER if the job had to be listed. They are asked in order, so
 * that the same ones work on an array again. */
static int post(job *posted, int wanted) {
    if (pool.worker_count < wanted)
        add_workers(wanted);
    const int count = pool.worker_count, processor = sched_getcpu();
    if (atomic_load_explicit(&pool.callers_processor, memory_order_relaxed) != processor)
        atomic_store_explicit(&pool.callers_processor, processor, memory_order_relaxed);
    for (int k = 0; k < wanted; k++) /* so that the misses overlap */
        prefetch_to_write(&workers[k]);
    int asked = 0;
    while (wanted && asked < count)
        wanted -= offer(&workers[asked++], posted);
    if (!wanted)
        return asked;
    lock_pool();
    posted->openings = wanted;
    posted->next = pool.listed;
    pool.listed = posted;
    unlock_pool();
    return ANY_WORKER;
}

static void unlist(const job *posted) {
    lock_pool();
    if (pool.listed == posted)
        pool.listed = posted->next;
    for (job *listed = pool.listed; listed; listed = listed->next)
        if (listed->next == posted)
            listed->next = posted->next;
    unlock_pool();
}

static void await_helper(const worker *helper, const job *withdrawn) {
    const uintptr_t running = (uintptr_t)withdrawn + RUNNING;
    for (wfi_spin spin = {0}; helper->state == running && wfi_keep_spinning(&spin);)
        continue;
    if (helper->state != running)
        return;
    lock_pool();
    pool.waiting_callers++;
    while (helper->state == running)
        pthread_cond_wait(&pool.finished, &pool.lock);
    pool.waiting_callers--;
    unlock_pool();
}

static void withdraw(const job *posted, int asked) {
    if (asked == ANY_WORKER) {
        unlist(posted);
        asked = pool.worker_count;
    }
    for (int k = 0; k < asked; k++)
        if (workers[k].state == (uintptr_t)posted)
            change_state(&workers[k], (uintptr_t)posted, IDLE);
    for (int k = 0; k < asked; k++)
        await_helper(&workers[k], posted);
}

void wfi_pool_share(int threads, void (*work)(void *argument), void *argument) {
    if (threads <= 1) {
        work(argument);
        return;
    }
    job shared = {.work = work, .argument = argument};
    fegetenv(&shared.environment);
    int cancellation; /* would free this stack under the workers */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    const int asked = post(&shared, threads - 1);
    work(argument);
    withdraw(&shared, asked);
    pthread_setcancelstate(cancellation, NULL);
}

/* ---- Tasks ---- */

/* Successive tasks, which their owner and then any other thread draw from the front. */
typedef struct share {
    _Alignas(WFI_CACHE_LINE) _Atomic int64_t next;
    int64_t end;
} share;

typedef struct task_supply {
    void (*task)(void *argument, int64_t index);
    void *argument;
    int count;
    share shares[MAX_SHARES];
} task_supply;

static void draw_tasks(void *argument) {
    task_supply *supply = argument;
    for (int tried = 0; tried < supply->count; tried++) {
        share *from = &supply->shares[(own_number + tried) % supply->count];
        while (atomic_load_explicit(&from->next, memory_order_relaxed) < from->end) {
            const int64_t index = atomic_fetch_add_explicit(&from->next, 1, memory_order_relaxed);
            if (index < from->end)
                supply->task(supply->argument, index);
        }
    }
}

void wfi_pool_for(int threads, int64_t tasks, void (*task)(void *argument, int64_t index), void *argument) {
    if (threads <= 1) {
        for (int64_t index = 0; index < tasks; index++)
            task(argument, index);
        return;
    }
    task_supply supply; /* the unused shares stay unset */
    supply.task = task;
    supply.argument = argument;
    supply.count = threads < MAX_SHARES ? threads : MAX_SHARES;
    for (int k = 0; k < supply.count; k++) {
        atomic_init(&supply.shares[k].next, wfi_share_begins(tasks, supply.count, k));
        supply.shares[k].end = wfi_share_begins(tasks, supply.count, k + 1);
    }
    wfi_pool_share(threads, draw_tasks, &supply);
}
