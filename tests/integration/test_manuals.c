/* The man pages and the completions, against the programs that they describe. */
#include "common/array.h"
#include "common/embed.h"
#include "common/version.h"
#include "tests/support/shell.h"

EMBED_FILE(client_manual, "man/gpubench.1");
EMBED_FILE(daemon_manual, "man/gpubenchd.1");
EMBED_FILE(client_completion, "completions/gpubench");
EMBED_FILE(daemon_completion, "completions/gpubenchd");

static const struct {
    const char *name, *manual;
} programs[] = {{"gpubench", client_manual}, {"gpubenchd", daemon_manual}};

static const char *saved(const char *text) {
    const char *path = format("%s/file", scratch_directory());
    file_write(path, text);
    return path;
}

START_TEST(a_manual_has_just_the_options_of_its_program) {
    const char *name = programs[_i].name;
    const char *helped = shell_output(NULL, "%s --help | grep -oP '^  -\\K-[a-z-]+' | sort", name);
    const char *described = shell_output(NULL, "grep '^.It' %s | grep -oP 'Fl \\K-[a-z-]+' | sort",
                                         saved(programs[_i].manual));
    ck_assert_str_eq(described, helped);
    ck_assert_str_eq(shell_output(NULL, "%s --version", name),
                     format("%s " GPUBENCH_VERSION "\n", name));
}
END_TEST

START_TEST(the_clients_manual_has_just_its_commands) {
    ck_assert_str_eq(shell_output(NULL, "grep -oP '^.It Cm \\K\\w+' %s", saved(client_manual)),
                     shell_output(NULL, "gpubench complete commands"));
}
END_TEST

/* The line as an interactive bash has it after these keys. */
static const char *completed(const struct daemon *daemon, const char *keys) {
    const char *setup = saved(format("%s\n%s\nPS1=ready:", client_completion, daemon_completion));
    struct terminal *terminal = terminal_start(
        daemon, "touch my-job.json my-key.pem; INPUTRC=/dev/null bash --rcfile %s -i", setup);
    terminal_await(terminal, "ready:");
    const char *line = saved("");
    terminal_type(terminal, format("%s\001printf %%s '\005' >%s; exit\n", keys, line));
    ck_assert_int_eq(terminal_finish(terminal).status, 0);
    return file_read(line, NULL);
}

static const struct {
    const char *keys, *line;
} completions[] = {
    {"gpubench comp\t", "gpubench compare "},
    {"gpubench compare 1 2 --f\t", "gpubench compare 1 2 --fail-on-slower "},
    {"gpubench jobs --f\t", "gpubench jobs --f"},
    {"gpubench --cacert my-k\t", "gpubench --cacert my-key.pem "},
    {"gpubench run ge\t", "gpubench run gemm "},
    {"gpubench catalog to\t", "gpubench catalog tour "},
    {"gpubench run my\t", "gpubench run my-job.json "},
    {"gpubench run gemm dt\t", "gpubench run gemm dtype="},
    {"gpubench run --json gemm dtype=b\t", "gpubench run --json gemm dtype=bf16 "},
    {"gpubench run gemm variant=cublas,op\t", "gpubench run gemm variant=cublas,openblas "},
    {"gpubench health --r\t", "gpubench health --run "},
    {"gpubench hold a --m\t", "gpubench hold a --m"},
    {"gpubench fleet my-k\t", "gpubench fleet my-key.pem "},
    {"gpubench fleet --timeout 3 hosts h\t", "gpubench fleet --timeout 3 hosts health "},
    {"gpubench fleet hosts run gemm dt\t", "gpubench fleet hosts run gemm dtype="},
    {"gpubenchd --id\t", "gpubenchd --idle-release "},
    {"gpubenchd --tls-key my-k\t", "gpubenchd --tls-key my-key.pem "},
    {"gpubenchd --tls-key=my-k\t", "gpubenchd --tls-key=my-key.pem "},
    {"gpubenchd --listen my-k\t", "gpubenchd --listen my-k"},
    {"gpubenchd --require-token --keep\t", "gpubenchd --require-token --keep-days "},
};

START_TEST(tab_completes) {
    const struct daemon *daemon = daemon_start(NULL);
    for (size_t i = 0; i < ARRAY_LENGTH(completions); i++)
        ck_assert_str_eq(completed(daemon, completions[i].keys), completions[i].line);
}
END_TEST

START_TEST(completion_asks_the_daemon_on_the_line) {
    const char *start = format("gpubench --url %s run", daemon_start(NULL)->url);
    ck_assert_str_eq(completed(NULL, format("%s ge\t", start)), format("%s gemm ", start));
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("manuals");
    TCase *tests = suite_case(suite, "manuals");
    tcase_add_loop_test(tests, a_manual_has_just_the_options_of_its_program, 0,
                        ARRAY_LENGTH(programs));
    tcase_add_test(tests, the_clients_manual_has_just_its_commands);
    tests = suite_case(suite, "completion");
    tcase_add_test(tests, tab_completes);
    tcase_add_test(tests, completion_asks_the_daemon_on_the_line);
    return suite;
}
