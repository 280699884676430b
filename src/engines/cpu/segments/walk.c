/* Threads draw ranges of units, and work through them a budget at a time. Once one thread finds no range left, all
 * stop, and what remains is cut finer for another round. Long units are set aside: where many are alike each goes to
 * one thread, and the others are done one after another by all. Rows and strips, whose costs are known, need no rounds.
 */
#include "engines/cpu/segments/walk.h"

#include "cpu/cpu.h"
#include "cpu/pool.h"
#include "engines/cpu/shared/launch.h"
#include "support/numbers.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum {
    BUDGET_BYTES = 32 << 10,
    BUDGETS_PER_THREAD = 4, /* that repay waking it */
    LONG_BYTES = 256 << 10,
    RANGES_PER_THREAD = 16,
    RESULT_BYTES = 64, /* as costly as a row, besides its items */
    LEAST_STRIP_BYTES = 256,
    MAX_RANGES = 512,
    MAX_ASIDE = 256
};

typedef struct unit_range {
    int64_t first, end;
} unit_range;

typedef struct long_unit {
    int64_t unit, length;
} long_unit;

typedef struct walker {
    const wfi_walk *walk;
    int range_count;
    int64_t alone; /* the most items of a unit set aside that goes to one thread */
    atomic_int threads_come, drawn;
    atomic_int aside_count; /* may pass MAX_ASIDE */
    atomic_bool stopping;
    unit_range ranges[MAX_RANGES];
    long_unit aside[MAX_ASIDE];
} walker;

/* A reduce views four rows at once. */
int wfi_strip_width(const wfi_cpu_views *views) {
    return (int)wfi_min(wfi_floor_power_of_two(WFI_STRIP_BYTES / views->workload.item_bytes), views->items / 4);
}

wfi_walk wfi_walk_of(const wfi_run *run, const wf_segment_kernel *kernel, wf_status (*together)(const wfi_run *run)) {
    const wf_segments *segments = run->job->segmenting.segments;
    const int64_t work = wfi_cpu_item_work(&run->program->workload);
    return (wfi_walk){.run = run,
                      .kernel = kernel,
                      .layout = {.count = run->count.capacity,
                                 .rows = segments->length,
                                 .columns = segments->step,
                                 .longest = wfi_divide_up(LONG_BYTES, work),
                                 .budget = wfi_divide_up(BUDGET_BYTES, work),
                                 .large = wfi_cpu_output_is_large(run)},
                      .units = run->other_count.capacity,
                      .threads = wfi_cpu_threads(run->context),
                      .most_alone = WF_MAX_COUNT,
                      .together = together};
}

static wf_room room_of(const wfi_walk *walk, int thread) {
    return walk->room_of ? walk->room_of(walk, thread) : (wf_room){0};
}

static int threads_for(const wfi_walk *walk, int64_t budgets) {
    return (int)wfi_clamp(budgets / BUDGETS_PER_THREAD, 1, walk->threads);
}

/* The budgets that all the rows or columns cost. */
static int64_t known_budgets(const wfi_walk *walk) {
    const int64_t segments = walk->run->other_count.capacity;
    return segments * walk->layout.rows / walk->layout.budget + segments / (BUDGET_BYTES / RESULT_BYTES);
}

void wfi_cut_into_strips(wfi_walk *walk, int widest, int64_t parts) {
    const int64_t columns = walk->layout.columns;
    walk->layout.strip = widest;
    if (!walk->units)
        return;
    const int64_t matrices = walk->units / columns, threads = threads_for(walk, known_budgets(walk));
    const int64_t least = wfi_floor_power_of_two(LEAST_STRIP_BYTES / wfi_cpu_item_work(&walk->run->program->workload));
    int64_t strips = wfi_divide_up(columns, widest);
    if (matrices * strips < 4 * threads) {
        const int64_t even = wfi_divide_up(wfi_round_up(matrices * strips, threads), matrices);
        const int64_t narrower = wfi_clamp(columns / least, strips, even);
        /* Whole rows of an N-d array are copied many at a time, but pieces of them one by one. */
        const int64_t enough_parts = walk->run->program->workload.nd.in_bytes ? threads : 2 * threads;
        if (parts < enough_parts && matrices * narrower >= wfi_min(parts, threads)) {
            strips = narrower;
            walk->layout.longest = WF_MAX_COUNT;
        }
    }
    const int64_t width = wfi_round_up(wfi_divide_up(columns, strips), wfi_divide_up(least, 4));
    walk->layout.strip = wfi_min(width, wfi_min(columns, widest));
    walk->units = matrices * wfi_divide_up(columns, walk->layout.strip);
}

/* ---- Long units ---- */

/* The most items of a long unit that is better left to one thread, among `total` in all: there are then enough such to
 * keep every thread busy, or as many as could share that one. */
static int64_t most_alone(const wfi_walk *walk, int64_t total, int threads) {
    const int64_t unshared = (int64_t)sqrt((double)total * (double)(BUDGETS_PER_THREAD * walk->layout.budget));
    return wfi_min(wfi_max(total / wfi_min(2 * threads, MAX_ASIDE), wfi_min(unshared, total / 2)), walk->most_alone);
}

static bool set_aside(walker *all, int64_t unit) {
    const wfi_walk *walk = all->walk;
    const int place = all->aside_count++;
    if (place >= MAX_ASIDE)
        return false;
    all->aside[place] = (long_unit){unit, walk->kernel->locate(walk->run->state, &walk->layout, unit).length};
    return true;
}

static void draw_long_units(void *argument) {
    walker *all = argument;
    const wfi_walk *walk = all->walk;
    const wf_room room = room_of(walk, all->threads_come++);
    wf_layout layout = walk->layout;
    layout.longest = all->alone;
    for (int place; (place = all->drawn++) < all->aside_count;)
        walk->kernel->work(walk->run->state, &layout, all->aside[place].unit, all->aside[place].unit + 1, &room);
}

static wf_status do_together(const wfi_walk *walk, int64_t unit) {
    struct {
        wf_window window;
        char state[WFI_MAX_LAUNCH_STATE_BYTES];
    } windowed;
    windowed.window = walk->kernel->locate(walk->run->state, &walk->layout, unit);
    windowed.window.layout = &walk->layout;
    memcpy(windowed.state, walk->run->state, walk->kernel->state_bytes);
    wfi_run run = *walk->run;
    run.count.capacity = windowed.window.length;
    run.state = (char *)&windowed + sizeof windowed.window;
    return walk->together(&run);
}

static wf_status do_long_units(walker *all) {
    const wfi_walk *walk = all->walk;
    const int count = (int)wfi_min(all->aside_count, MAX_ASIDE);
    all->aside_count = count;
    int64_t total = 0;
    for (int place = 0; place < count; place++)
        total += all->aside[place].length;
    const int threads = threads_for(walk, total / walk->layout.budget);
    all->alone = most_alone(walk, total, threads);
    int left = 0;
    for (int place = 0; place < count; place++) {
        if (all->aside[place].length > all->alone)
            WFI_TRY(do_together(walk, all->aside[place].unit));
        else
            all->aside[left++] = all->aside[place];
    }
    all->aside_count = left;
    all->threads_come = all->drawn = 0;
    if (left)
        wfi_pool_share((int)wfi_min(threads, left), draw_long_units, all);
    all->aside_count = 0;
    return WF_OK;
}

/* ---- Units that are alike ---- */

typedef struct even_walk {
    const wfi_walk *walk;
    wf_layout layout;
    int64_t tasks;
} even_walk;

static void work_on_share(void *argument, int64_t task) {
    const even_walk *even = argument;
    const wfi_walk *walk = even->walk;
    const int64_t end = wfi_share_begins(walk->units, even->tasks, task + 1);
    for (int64_t unit = wfi_share_begins(walk->units, even->tasks, task); unit < end;)
        unit = walk->kernel->work(walk->run->state, &even->layout, unit, end, NULL);
}

static wf_status walk_evenly(const wfi_walk *walk) {
    const int64_t budgets = known_budgets(walk), units = walk->units;
    const int threads = threads_for(walk, budgets);
    const int64_t length = threads > 1 ? walk->kernel->locate(walk->run->state, &walk->layout, 0).length : 0;
    if (length > walk->layout.longest && length > most_alone(walk, length * units, threads)) {
        for (int64_t unit = 0; unit < units; unit++)
            WFI_TRY(do_together(walk, unit));
        return WF_OK;
    }
    even_walk even = {walk, walk->layout, 1};
    even.layout.longest = WF_MAX_COUNT;
    even.layout.budget *= BUDGETS_PER_THREAD;
    if (threads > 1)
        even.tasks = wfi_min(units, threads * wfi_clamp(budgets / threads / 2, 1, RANGES_PER_THREAD));
    wfi_cpu_log_launch(walk->run, "wf_segments", even.tasks, threads, walk->layout.budget);
    wfi_pool_for((int)wfi_min(threads, even.tasks), even.tasks, work_on_share, &even);
    return WF_OK;
}

/* ---- Rounds ---- */

static void work_through(walker *all, unit_range *range, const wf_room *room) {
    const wfi_walk *walk = all->walk;
    int64_t unit = range->first;
    do {
        const int64_t next = walk->kernel->work(walk->run->state, &walk->layout, unit, range->end, room);
        if (next == unit && !set_aside(all, unit))
            all->stopping = true;
        else
            unit = wfi_max(next, unit + 1);
    } while (unit < range->end && !all->stopping);
    range->first = unit;
}

static void draw_ranges(void *argument) {
    walker *all = argument;
    const wf_room room = room_of(all->walk, all->threads_come++);
    for (int index; !all->stopping && (index = all->drawn++) < all->range_count;)
        work_through(all, &all->ranges[index], &room);
    all->stopping = true;
}

static void drop_finished_ranges(walker *all) {
    int kept = 0;
    for (int index = 0; index < all->range_count; index++)
        if (all->ranges[index].first < all->ranges[index].end)
            all->ranges[kept++] = all->ranges[index];
    all->range_count = kept;
}

static void cut_ranges(walker *all, int wanted) {
    const int count = all->range_count;
    for (int index = 0; index < count; index++) {
        const unit_range whole = all->ranges[index];
        const int64_t units = whole.end - whole.first, pieces = wfi_clamp(wanted / count, 1, units);
        for (int64_t piece = 0; piece < pieces; piece++)
            all->ranges[piece ? all->range_count++ : index] =
                (unit_range){whole.first + units * piece / pieces, whole.first + units * (piece + 1) / pieces};
    }
}

wf_status wfi_walk_units(const wfi_walk *walk) {
    const wfi_run *run = walk->run;
    if (run->program->workload.segment_kind != WFI_RAGGED && !walk->room_of)
        return walk_evenly(walk);
    const wf_room room = room_of(walk, 0);
    const int64_t done = walk->kernel->work(run->state, &walk->layout, 0, walk->units, &room);
    /* Units may overlap or be empty, so the first budget's pace can say more than the count does. */
    const int64_t budgets = wfi_max(walk->layout.count / walk->layout.budget, walk->units / wfi_max(done, 1));
    const int threads = (int)wfi_clamp(walk->units - done, 1, threads_for(walk, budgets));
    const int ranges = threads > 1 ? (int)wfi_min((int64_t)threads * RANGES_PER_THREAD, MAX_RANGES) : 1;
    wfi_cpu_log_launch(run, "wf_segments", ranges, threads, walk->layout.budget);

    walker all; /* the unused parts of the lists stay unset */
    all.walk = walk;
    all.ranges[0] = (unit_range){done, walk->units};
    all.range_count = done < walk->units;
    atomic_init(&all.aside_count, 0);
    while (all.range_count) {
        cut_ranges(&all, ranges);
        all.threads_come = all.drawn = 0;
        all.stopping = false;
        wfi_pool_share((int)wfi_min(threads, all.range_count), draw_ranges, &all);
        drop_finished_ranges(&all);
        if (all.aside_count >= MAX_ASIDE || !all.range_count)
            WFI_TRY(do_long_units(&all));
    }
    return WF_OK;
}
