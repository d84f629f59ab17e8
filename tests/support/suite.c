#include "tests/support/support.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef HAVE_CUDA
static const bool built_with_cuda = true;
#else
static const bool built_with_cuda = false;
#endif

TCase *suite_case(Suite *suite, const char *name) {
    TCase *tcase = tcase_create(name);
    suite_add_tcase(suite, tcase);
    return tcase;
}

/* A child asks, since a process that has started the driver cannot use it after a fork. */
static bool driver_finds_gpu(void) {
    pid_t child = fork();
    if (child == 0) {
        void *driver = dlopen("libcuda.so.1", RTLD_NOW);
        int (*initialize)(unsigned flags) = NULL;
        *(void **)&initialize = driver ? dlsym(driver, "cuInit") : NULL;
        _exit(initialize && initialize(0) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = 0;
    return waitpid(child, &status, 0) == child && status == 0;
}

static const char *why_no_gpu(void) {
    return built_with_cuda ? "this machine has no usable GPU" : "this build has no CUDA";
}

START_TEST(a_gpu_is_present) {
    ck_abort_msg("REQUIRE_GPU=1, but %s", why_no_gpu());
}
END_TEST

bool suite_has_gpu(Suite *suite) {
    if (built_with_cuda && driver_finds_gpu())
        return true;
    const char *required = getenv("REQUIRE_GPU");
    if (required && strcmp(required, "1") == 0)
        tcase_add_test(suite_case(suite, "required"), a_gpu_is_present);
    else
        printf("SKIPPED: the tests that need a GPU, since %s\n", why_no_gpu());
    return false;
}

bool suite_has_standin(void) {
#ifdef HAVE_NVML
    return true;
#else
    puts("SKIPPED: the tests with a stand-in GPU, since this build has no CUDA or no nvml.h");
    return false;
#endif
}
