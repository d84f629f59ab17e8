/* Each GPU's latest verdict, as core/health/verdict.h gives it. */
#pragma once

#include "storage/storage.h"

struct stored_verdict {
    const char *device;
    int status;
    int64_t at, job;
    const char *reason, *driver_version;
    const char *checks, *readings; /* JSON */
};

bool verdicts_put(struct storage *storage, const struct stored_verdict *verdict,
                  struct error *error);

/* Visits it, if there is one. */
bool verdicts_get(struct storage *storage, const char *uuid,
                  void (*visit)(void *context, const struct stored_verdict *verdict), void *context,
                  struct error *error);

struct judged_gpu {
    int index;
    const char *name, *pci_address;
    struct stored_verdict verdict; /* if there is none, all but its `device` is 0 or NULL */
};

/* Every known GPU, by index. */
bool verdicts_list(struct storage *storage,
                   void (*visit)(void *context, const struct judged_gpu *gpu), void *context,
                   struct error *error);
