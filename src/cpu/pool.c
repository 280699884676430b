/* A caller lists its job, works on it, and withdraws it. It waits only for workers that are already running the job,
 * never for one to become free, so nested and simultaneous calls cannot deadlock. */
#include "cpu/pool.h"

#include "support/log.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum { WORKER_STACK_BYTES = 16 << 20, POLLS_PER_CLOCK_READING = 32, MAX_SHARES = 32 };
static const double spin_milliseconds = 0.05;

typedef struct job {
    void (*work)(void *argument);
    void *argument;
    fenv_t environment;
    int openings;       /* for more workers; the job is listed while there are any */
    atomic_int helpers; /* workers inside `work` */
    struct job *next;
} job;

/* The lock guards every change, except to `waiting_callers` and the fall of `busy` and of a job's `helpers`. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    job *_Atomic jobs;
    int workers, sleepers;
    atomic_int busy; /* workers inside a job */
    atomic_int waiting_callers;
    atomic_int callers_processor; /* of the latest job */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER};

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
    pool.jobs = NULL;
    pool.workers = pool.sleepers = 0;
    pool.busy = pool.waiting_callers = 0;
    pthread_cond_init(&pool.posted, NULL);
    pthread_cond_init(&pool.finished, NULL);
    unlock_pool();
}

__attribute__((constructor)) static void prepare_for_fork(void) {
    pthread_atfork(lock_pool, unlock_pool, reset_in_child);
}

static job *join_a_job(void) {
    /* On a busy machine a worker may wake on its caller's processor, where spinning would only keep that waiting. */
    for (wfi_spin spin = {0}; !atomic_load_explicit(&pool.jobs, memory_order_relaxed) && wfi_keep_spinning(&spin);)
        if (sched_getcpu() == atomic_load_explicit(&pool.callers_processor, memory_order_relaxed))
            sched_yield();
    lock_pool();
    while (!pool.jobs) {
        pool.sleepers++;
        pthread_cond_wait(&pool.posted, &pool.lock);
        pool.sleepers--;
    }
    job *joined = pool.jobs;
    joined->helpers++;
    pool.busy++;
    if (--joined->openings == 0)
        pool.jobs = joined->next;
    unlock_pool();
    return joined;
}

static void *run_worker(void *unused) {
    pthread_setname_np(pthread_self(), "warpfold");
    for (;;) {
        job *joined = join_a_job();
        fesetenv(&joined->environment);
        joined->work(joined->argument);
        pool.busy--;
        /* The job may vanish after the decrement. Its caller either sees that, or is seen to be waiting. */
        if (--joined->helpers == 0 && pool.waiting_callers) {
            lock_pool();
            pthread_cond_broadcast(&pool.finished);
            unlock_pool();
        }
    }
    return unused;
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
    for (pthread_t thread; pool.workers < wanted && pthread_create(&thread, &attributes, run_worker, NULL) == 0;)
        pool.workers++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
}

/* Waking takes a system call, so it is spared where enough workers are still spinning. */
static void post(job *posted) {
    const int wanted = posted->openings;
    lock_pool();
    if (pool.workers < wanted)
        add_workers(wanted);
    int to_wake = wanted - (pool.workers - pool.sleepers - pool.busy);
    for (const job *listed = pool.jobs; listed; listed = listed->next)
        to_wake += listed->openings;
    const bool everyone = to_wake > 0 && to_wake >= pool.sleepers;
    atomic_store_explicit(&pool.callers_processor, sched_getcpu(), memory_order_relaxed);
    posted->next = pool.jobs;
    pool.jobs = posted;
    unlock_pool();
    if (everyone)
        pthread_cond_broadcast(&pool.posted);
    else
        for (int k = 0; k < to_wake; k++)
            pthread_cond_signal(&pool.posted);
}

static void withdraw(job *posted) {
    lock_pool();
    if (pool.jobs == posted)
        pool.jobs = posted->next;
    for (job *listed = pool.jobs; listed; listed = listed->next)
        if (listed->next == posted)
            listed->next = posted->next;
    unlock_pool();
}

static void await_helpers(job *withdrawn) {
    for (wfi_spin spin = {0}; withdrawn->helpers && wfi_keep_spinning(&spin);)
        continue;
    if (!withdrawn->helpers)
        return;
    lock_pool();
    pool.waiting_callers++;
    while (withdrawn->helpers)
        pthread_cond_wait(&pool.finished, &pool.lock);
    pool.waiting_callers--;
    unlock_pool();
}

void wfi_pool_share(int threads, void (*work)(void *argument), void *argument) {
    if (threads <= 1) {
        work(argument);
        return;
    }
    job shared = {.work = work, .argument = argument, .openings = threads - 1};
    fegetenv(&shared.environment);
    int cancellation; /* would free this stack under the workers */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    post(&shared);
    work(argument);
    withdraw(&shared);
    await_helpers(&shared);
    pthread_setcancelstate(cancellation, NULL);
}

/* Successive tasks, which their owner and then any other thread draw from the front. */
typedef struct share {
    _Alignas(WFI_CACHE_LINE) _Atomic int64_t next;
    int64_t end;
    atomic_bool is_owned;
} share;

typedef struct task_supply {
    void (*task)(void *argument, int64_t index);
    void *argument;
    pthread_t caller; /* owns the first share */
    int count;
    share shares[MAX_SHARES];
} task_supply;

static int claim_share(task_supply *supply) {
    static _Thread_local int last_claimed;
    if (pthread_equal(pthread_self(), supply->caller))
        return 0;
    for (int tried = 0, k = last_claimed % supply->count; tried < supply->count; tried++, k = (k + 1) % supply->count)
        if (!supply->shares[k].is_owned && !atomic_exchange(&supply->shares[k].is_owned, true))
            return last_claimed = k;
    return ++last_claimed % supply->count;
}

static void draw_tasks(void *argument) {
    task_supply *supply = argument;
    for (int tried = 0, first = claim_share(supply); tried < supply->count; tried++) {
        share *from = &supply->shares[(first + tried) % supply->count];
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
    supply.caller = pthread_self();
    supply.count = threads < MAX_SHARES ? threads : MAX_SHARES;
    for (int k = 0; k < supply.count; k++) {
        atomic_init(&supply.shares[k].next, wfi_share_begins(tasks, supply.count, k));
        atomic_init(&supply.shares[k].is_owned, k == 0);
        supply.shares[k].end = wfi_share_begins(tasks, supply.count, k + 1);
    }
    wfi_pool_share(threads, draw_tasks, &supply);
}
