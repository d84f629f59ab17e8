/* All that a test program includes.
 *
 *     START_TEST(a_small_product_is_verified) {
 *         struct daemon *daemon = daemon_start(NULL);
 *         const cJSON *job = job_run(daemon, JSON({"workload": "gemm", "n": 64}));
 *         ck_assert_str_eq(json_text(job, "results.0.status"), "ok");
 *     }
 *
 * Each test runs in a process of its own. Whatever these helpers return lasts until the test ends,
 * and needs no freeing; a helper that cannot do its job fails the test. */
#pragma once

#include "tests/support/daemon.h"
#include "tests/support/http.h"
#include "tests/support/json.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"

#include <check.h>
#include <string.h>

/* Each test program defines this. A test has two minutes, unless its case sets a timeout. */
Suite *test_suite(void);

/* Adds a case, and returns it for tcase_add_test(). */
TCase *suite_case(Suite *suite, const char *name);

/* For test_suite(): whether to add the tests that need a real GPU. Without one it says that they
 * are skipped or, under REQUIRE_GPU=1, adds a test that fails. */
bool suite_has_gpu(Suite *suite);

/* For test_suite(): whether this build has DAEMON_STANDIN. If not, it says so. */
bool suite_has_standin(void);

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole_text = (text), *wanted_part = (part);                                    \
        ck_assert_msg(strstr(whole_text, wanted_part), "no \"%s\" in: %.1500s", wanted_part,       \
                      whole_text);                                                                 \
    } while (0)
