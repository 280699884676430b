/* The move of rows on the CPU. */
#include "engines/cpu/shared/launch.h"
#include "engines/cpu/shared/row_tasks.h"
#include "engines/rows.h"

enum { MOST_COLUMNS = 1 << 16 };

typedef struct move_setup {
    void (*move)(const void *state, int64_t row_length, int64_t begin, int64_t end, int64_t column, int64_t n);
} move_setup;

static wf_status bind(wf_context *context, wfi_program *program) {
    (void)context;
    return wfi_cpu_find_entry(program, "wf_move_rows", &((move_setup *)program->setup)->move);
}

static void move(const void *argument, int64_t begin, int64_t end, int64_t column, int64_t n) {
    const wfi_run *run = argument;
    ((const move_setup *)run->program->setup)->move(run->state, run->job->row_length, begin, end, column, n);
}

static wf_status run_move(const wfi_run *run) {
    const int64_t count = run->count.capacity;
    wfi_run_row_tasks(run,
                      (wfi_row_tasks){"wf_move_rows", move, run, count, count, run->job->row_length, MOST_COLUMNS});
    return WF_OK;
}

const wfi_engine wfi_row_move_cpu = {
    .kernel = "kernels/cpu/map/row_move.c",
    .setup_bytes = sizeof(move_setup),
    .bind = bind,
    .run = run_move,
};
