#include "kernels/harness/verification.h"

#include "kernels/harness/checksum.h"

#include <math.h>

bool verification_poison_outputs(struct bench *bench, struct error *error) {
    bench->runs = 0;
    return bench_expect_pass(bench, error) && bench->site->poison(bench, error);
}

bool verification_verify_outputs(struct bench *bench, const char *description,
                                 struct error *error) {
    const struct problem *problem = &bench->trial.problem;
    const struct workload *workload = problem->variant->workload;
    struct check check, *kept = &bench->measurement->check;
    if (!workload->verify)
        return true;
    if (!bench_expect_pass(bench, error) || !bench->site->fetch(bench, error) ||
        !workload->verify(problem, bench->host, &check, error))
        return false;
    if (!(check.worst <= kept->worst))
        *kept = check;
    if (check.worst <= 1)
        return true;
    if (isinf(check.worst))
        return error_set(error, ERROR_WRONG_RESULT,
                         "after %s, %s holds a value that is unwritten or not finite", description,
                         check.where);
    return error_set(error, ERROR_WRONG_RESULT, "after %s, %s is off by %.3g times its bound",
                     description, check.where, check.worst);
}

static bool compute_output_checksum(struct bench *bench, uint64_t *checksum, struct error *error) {
    const struct layout *layout = &bench->footprint.layout;
    if (bench->site->compute_checksum)
        return bench->site->compute_checksum(bench, checksum, error);
    if (!bench->site->fetch(bench, error))
        return false;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->operands[i].output)
            *checksum += checksum_compute(bench->host[i], (size_t)layout->operands[i].bytes);
    return true;
}

bool verification_check_under_load(struct bench *bench, struct error *error) {
    uint64_t checksum = 0;
    if (!bench_expect_pass(bench, error) || !compute_output_checksum(bench, &checksum, error))
        return false;
    if ((!bench->has_verified_checksum || checksum != bench->verified_checksum) &&
        !verification_verify_outputs(bench, "a run under sustained load", error))
        return false;
    bench->verified_checksum = checksum;
    bench->has_verified_checksum = true;
    return verification_poison_outputs(bench, error);
}
