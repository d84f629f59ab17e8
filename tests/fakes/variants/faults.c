#include "tests/fakes/variants/faults.h"

#include "common/array.h"
#include "common/clock.h"
#include "kernels/harness/site.h"
#include "kernels/workloads/gemm/gemm.h"
#include "kernels/workloads/workloads.h"
#include "tests/fakes/variants/steering.h"

#include <linux/sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void await_release(void) {
    while (!steering_on("release"))
        clock_sleep(0.01);
}

static bool long_call(struct trial *trial, struct error *error) {
    steering_mark("entered");
    await_release();
    return gemm_cpu_loop.run(trial, error);
}

static void cut_deadline(struct trial *trial) {
    struct bench *bench = (struct bench *)((char *)trial - offsetof(struct bench, trial));
    bench->watch->deadline = clock_seconds() + 0.1;
}

static bool hang(struct trial *trial, struct error *error) {
    (void)error;
    steering_mark("entered");
    cut_deadline(trial);
    for (;;)
        pause();
    return false;
}

/* The parent of a CLONE_VFORK child shows as state D until that child ends. */
static bool stuck(struct trial *trial, struct error *error) {
    steering_mark("entered");
    cut_deadline(trial);
    pid_t child = (pid_t)syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        closefrom(0);
        await_release();
        syscall(SYS_exit_group, 0);
    }
    waitpid(child, NULL, 0);
    return gemm_cpu_loop.run(trial, error);
}

_Noreturn static void abort_without_core(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    abort();
}

static bool crash(struct trial *trial, struct error *error) {
    (void)trial, (void)error;
    steering_mark("entered");
    abort_without_core();
}

static bool crash_if_told(struct error *error) {
    (void)error;
    if (steering_on("crash_on_load"))
        abort_without_core();
    return true;
}

static bool fixed_cost(struct trial *trial, struct error *error) {
    clock_sleep(0.025);
    return gemm_cpu_loop.run(trial, error);
}

static bool slow_to_load(struct trial *trial, struct error *error) {
    static bool loaded;
    clock_sleep(loaded ? 0 : 0.45);
    loaded = true;
    return gemm_cpu_loop.run(trial, error);
}

#define FAULT(variant_name, ...)                                                                   \
    {                                                                                              \
        &gemm_workload, variant_name, "A planted fault", SITE_HOST,                                \
            .only_when_named = true, .solver = &(const struct solver) {                            \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

static const struct variant variants[] = {
    FAULT("long_call", .run = long_call),
    FAULT("hang", .run = hang),
    FAULT("stuck", .run = stuck),
    FAULT("crash", .run = crash),
    FAULT("crash_on_load", .load = crash_if_told, .run = long_call),
    FAULT("fixed_cost", .pilot_bytes_or_flops = 100, .run = fixed_cost),
    FAULT("slow_to_load", .run = slow_to_load),
};

const struct variant *fault_variant(size_t index) {
    return index < ARRAY_LENGTH(variants) ? &variants[index] : NULL;
}
