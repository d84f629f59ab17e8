#include "tests/support/support.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static int open_for_appending(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    ck_assert_msg(file >= 0, "cannot write %s: %s", path, strerror(errno));
    return file;
}

pid_t process_start(const char *const *arguments, const char *const *environment,
                    const char *output_path, const char *errors_path) {
    int output = open_for_appending(output_path);
    int errors = open_for_appending(errors_path);
    pid_t process = fork();
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(errors, STDERR_FILENO);
        signal(SIGPIPE, SIG_DFL);
        closefrom(STDERR_FILENO + 1);
        for (; environment && *environment; environment++)
            putenv((char *)*environment);
        execvp(arguments[0], (char *const *)arguments);
        perror(arguments[0]);
        _exit(127);
    }
    ck_assert_int_gt(process, 0);
    close(output);
    close(errors);
    return process;
}

bool process_ended(pid_t process, int *status) {
    int raw = 0;
    if (waitpid(process, &raw, WNOHANG) != process)
        return false;
    *status = WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
    return true;
}

struct outcome process_run(const char *const *arguments, const char *const *environment) {
    const char *directory = scratch_directory();
    const char *output_path = format("%s/output", directory);
    const char *errors_path = format("%s/log", directory);
    pid_t process = process_start(arguments, environment, output_path, errors_path);
    struct outcome outcome = {0};
    wait_until(process_ended(process, &outcome.status));
    outcome.output = file_read(output_path, NULL);
    outcome.errors = file_read(errors_path, NULL);
    assert_no_sanitizer_report(outcome.errors);
    return outcome;
}

void assert_no_sanitizer_report(const char *errors) {
    for (const char *const *mark = STRINGS("Sanitizer: ", "runtime error: "); *mark; mark++) {
        const char *report = strstr(errors, *mark);
        if (report)
            ck_abort_msg("%.3000s", report);
    }
}
