/* Runs one program's suite. CK_RUN_CASE=NAME runs one case; CK_VERBOSITY=verbose names each test.
 */
#include "tests/support/support.h"

#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LOG_TAIL_BYTES = 1500,
    LOGS_SHOWN_MAX = 20,
};

static void show_logs(const char *root) {
    glob_t logs;
    if (glob(format("%s/*/log", root), 0, NULL, &logs) != 0)
        return;
    if (logs.gl_pathc > LOGS_SHOWN_MAX)
        printf("To see the daemons' logs, run fewer tests, with CK_RUN_CASE=NAME.\n");
    for (size_t i = 0; logs.gl_pathc <= LOGS_SHOWN_MAX && i < logs.gl_pathc; i++) {
        size_t size_bytes = 0;
        const char *log = file_read(logs.gl_pathv[i], &size_bytes);
        size_t start = size_bytes > LOG_TAIL_BYTES ? size_bytes - LOG_TAIL_BYTES : 0;
        printf("--- %s\n%s", logs.gl_pathv[i], log + start);
    }
    globfree(&logs);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

int main(void) {
    const char *temporary = getenv("TMPDIR");
    char *root = format("%s/gpubench-test-XXXXXX", temporary ? temporary : P_tmpdir);
    if (!mkdtemp(root)) {
        perror(root);
        return EXIT_FAILURE;
    }
    setenv("TMPDIR", root, true);
    setenv("CK_DEFAULT_TIMEOUT", "120", false);
    setvbuf(stdout, NULL, _IOLBF, 0);
    signal(SIGPIPE, SIG_IGN);
    curl_global_init(CURL_GLOBAL_DEFAULT);

    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);

    if (failures > 0)
        show_logs(root);
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failures > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
