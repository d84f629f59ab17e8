/* What the daemon reports when the driver, a device node or a library does not meet its needs. */
#include "common/array.h"
#include "kernels/platform/library.h"
#include "tests/support/inspect.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const device_nodes[] = {"dev/nvidiactl", "dev/nvidia3", "dev/nvidia-uvm"};

static const char *get_node_path(const struct daemon *daemon, const char *node) {
    return format("%s/%s", daemon->options.directory, node);
}

/* On a machine with a GPU and every device node, where CUDA fails to start with `status`. */
static struct daemon *start_with_cuda_error(int status) {
    /* Otherwise a daemon of root could write any file. */
    ck_assert(geteuid() != 0 || prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE) == 0);
    struct daemon *daemon = standin_start(.steering = NULL);
    daemon_steer(daemon, "cuda_start_error", status);
    daemon_plant_file(daemon, "sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n");
    daemon_plant_file(daemon, "sys/bus/pci/devices/0000:01:00.0/class", "0x030200\n");
    for (size_t i = 0; i < ARRAY_LENGTH(device_nodes); i++)
        daemon_plant_file(daemon, device_nodes[i], "");
    return daemon;
}

static const char *restart_and_get_trouble(struct daemon *daemon) {
    daemon_restart(daemon);
    ck_assert_str_eq(json_text(daemon_status(daemon), "gpu_trouble.code"), "no_driver");
    return json_text(daemon_status(daemon), "gpu_trouble.detail");
}

enum {
    CUDA_ERROR_NO_DEVICE = 100,
    CUDA_ERROR_UNKNOWN = 999,
};

START_TEST(an_inaccessible_device_node_is_named) {
    struct daemon *daemon = start_with_cuda_error(CUDA_ERROR_NO_DEVICE);
    ck_assert_int_eq(chmod(get_node_path(daemon, device_nodes[_i]), 0400), 0);
    assert_contains(restart_and_get_trouble(daemon),
                    format("%s (Permission denied); add its user to the group", device_nodes[_i]));
}
END_TEST

START_TEST(a_missing_device_node_is_named) {
    struct daemon *daemon = start_with_cuda_error(CUDA_ERROR_UNKNOWN);
    ck_assert_int_eq(unlink(get_node_path(daemon, "dev/nvidia-uvm")), 0);
    const char *detail = restart_and_get_trouble(daemon);
    assert_contains(detail, "/dev/nvidia-uvm does not exist");
    assert_contains(detail, "nvidia-modprobe");
}
END_TEST

START_TEST(one_accessible_gpu_node_is_enough) {
    struct daemon *daemon = start_with_cuda_error(CUDA_ERROR_UNKNOWN);
    daemon_plant_file(daemon, "dev/nvidia0", "");
    ck_assert_int_eq(chmod(get_node_path(daemon, "dev/nvidia0"), 0400), 0);
    ck_assert_ptr_null(strstr(restart_and_get_trouble(daemon), "dev/nvidia"));
}
END_TEST

START_TEST(an_old_driver_is_refused_by_version) {
    const struct daemon *daemon = standin_start(.steering = STRINGS("driver_cuda_version=11040"));
    assert_refused(daemon, GPU_JOB(""), "driver_mismatch",
                   "the NVIDIA driver supports CUDA 11.4, but this build requires 1");
    assert_job_done(job_run(daemon, QUICK_JOB));
}
END_TEST

START_TEST(a_library_without_a_required_function_is_named_by_its_file) {
    void *function = NULL;
    struct library library = {
        .title = "cJSON",
        .cure = "upgrade it",
        .files = {"libcjson.so.1"},
        .symbols =
            (const struct symbol[]){{.name = "cJSON_Absent", .pointer = (void *)&function}, {0}},
    };
    struct error error;
    ck_assert(!library_load(&library, &error));
    assert_contains(error.message, "/libcjson.so.1");
    assert_contains(error.message, "has no cJSON_Absent");
    assert_contains(error.message, "upgrade it");
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("requirements");
    TCase *tcase = suite_case(suite, "requirements");
    tcase_add_test(tcase, a_library_without_a_required_function_is_named_by_its_file);
    if (!suite_has_standin())
        return suite;
    tcase_add_test(tcase, an_old_driver_is_refused_by_version);
    tcase_add_loop_test(tcase, an_inaccessible_device_node_is_named, 0, ARRAY_LENGTH(device_nodes));
    tcase_add_test(tcase, a_missing_device_node_is_named);
    tcase_add_test(tcase, one_accessible_gpu_node_is_enough);
    return suite;
}
