/* What the rest of `kernels/` needs from the GPU side, without CUDA's headers. */
#pragma once

/* Frees a large pinned pool, and resets the per-job state. */
void gpu_end_job(void);
