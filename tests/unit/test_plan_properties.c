/* Seeded: the loop's index is the seed. */
#include "common/array.h"
#include "tests/fuzz/plan_invariants.h"
#include "tests/support/made_up.h"
#include "tests/support/support.h"

#include <ctype.h>
#include <stdlib.h>

static unsigned short random_state[3];

static size_t below(size_t bound) {
    return (size_t)nrand48(random_state) % bound;
}

static const char *disguised(const char *name) {
    char *text = format("\"%*s%s%*s\"", (int)below(2), "", name, (int)below(3), "");
    for (char *next = text; *next; next++)
        *next = below(2) ? (char)toupper(*next) : *next;
    return text;
}

static const char *spelled(size_t number) {
    static const char *const forms[] = {"%zu", "\"%zu\"", "%zu.0", "\" %zu \"", "%zu0e-1"};
    return format(forms[below(ARRAY_LENGTH(forms))], number);
}

/* One spec, written plainly and as someone might. */
struct twins {
    const char *plain, *odd;
};

/* Gives the list's length. */
static size_t add_list(struct twins *twins, const char *key, const char *const *words) {
    size_t count = words ? 1 + (below(2) == 1) : 1 + below(4);
    const char *plain = "", *odd = "";
    for (size_t i = 0; i < count; i++) {
        size_t number = 4 * i + 1 + below(4);
        plain = format("%s,%s", plain, words ? format("\"%s\"", words[i]) : format("%zu", number));
        odd = format("%s,\r\n%s", odd, words ? disguised(words[i]) : spelled(number));
    }
    twins->plain = format("%s,\"%s\":[%s]", twins->plain, key, plain + 1);
    const char *member =
        format(count > 1 || below(2) ? "%s:[%s]" : "%s:%s", disguised(key), odd + 1);
    twins->odd =
        below(2) ? format("%s,%s", twins->odd, member) : format("%s,%s", member, twins->odd);
    return count;
}

/* Gives the number of results that it must have on two GPUs. */
static size_t make_twins(struct twins *twins) {
    twins->plain = twins->odd = "\"workload\":\"gemm\",\"device\":\"all\","
                                "\"variant\":[\"cpu_loop\",\"openblas\",\"cublas\"]";
    size_t problems = add_list(twins, "n", NULL);
    problems *= add_list(twins, "k", NULL);
    problems *= add_list(twins, "seed", NULL);
    problems *= add_list(twins, "dtype", STRINGS("f64", "f32"));
    size_t threads = add_list(twins, "threads", NULL);
    size_t memories = add_list(twins, "memory", STRINGS("pageable", "pinned"));
    twins->plain = format("{%s}", twins->plain);
    twins->odd = format("{%s}", twins->odd);
    return problems * (1 + threads + 2 * memories);
}

static bool same_item(const struct plan_item *left, const struct plan_item *right) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the doubles are plain, and unpadded
    return memcmp(&left->problem, &right->problem, sizeof left->problem) == 0 &&
           strcmp(left->device, right->device) == 0;
}

START_TEST(spelling_changes_nothing_and_each_combination_runs_once) {
    random_state[1] = (unsigned short)_i;
    struct twins twins;
    size_t count = make_twins(&twins), repeats = 0, unlike = 0;
    const struct survey *survey = made_up_survey(2);
    const struct plan *plain = plan_of(twins.plain, survey), *odd = plan_of(twins.odd, survey);
    ck_assert_int_eq(plain->count, count);
    ck_assert_int_eq(odd->count, count);
    for (size_t i = 0; i < count; i++) {
        unlike += !same_item(&plain->items[i], &odd->items[i]);
        for (size_t j = 0; j < i; j++)
            repeats += same_item(&plain->items[i], &plain->items[j]);
    }
    ck_assert_msg(unlike == 0 && repeats == 0, "%s", twins.odd);
}

START_TEST(a_damaged_request_is_planned_soundly_or_refused_clearly) {
    random_state[1] = (unsigned short)_i;
    static const char letters[] = "\"\\{}[],:-.0189eEux \0\x80\xC3\xFF";
    for (int trial = 0; trial < 200; trial++) {
        struct twins twins;
        make_twins(&twins);
        char *text = (char *)twins.odd;
        size_t length = strlen(text);
        for (size_t edits = 1 + below(2); edits > 0; edits--)
            text[below(length)] = letters[below(sizeof letters - 1)];
        const char *broken = broken_plan_invariant(text, below(8) ? length : below(length));
        ck_assert_msg(!broken, "%s: %s", broken, text);
    }
}

Suite *test_suite(void) {
    Suite *suite = suite_create("plan_properties");
    TCase *tests = suite_case(suite, "properties");
    tcase_add_loop_test(tests, spelling_changes_nothing_and_each_combination_runs_once, 0, 50);
    tcase_add_loop_test(tests, a_damaged_request_is_planned_soundly_or_refused_clearly, 0, 10);
    return suite;
}
