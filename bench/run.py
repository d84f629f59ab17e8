"""Usage: run.py FOLDER [SECTION ...]

Prints each speed target beside its figure and its peer's. FOLDER holds gpubenchd. It exits 1 if a
target was missed or a section could not be measured."""

import sys
from pathlib import Path

import cpu
import gpu
import growth
import large_jobs
import reads
from service import NotMeasured

ON_GPU = (gpu.split, gpu.shapes, gpu.memory, gpu.answers, gpu.agreement)
ON_CPU = (
    cpu.fftw,
    cpu.openblas,
    cpu.cpu_threads,
    reads.reads,
    large_jobs.large_jobs,
    growth.growth,
)
SECTIONS = {each.__name__: each for each in (*ON_GPU, *ON_CPU)}


def main() -> int:
    if len(sys.argv) < 2 or not SECTIONS.keys() >= set(sys.argv[2:]):
        print(__doc__, "The sections are:", *SECTIONS, file=sys.stderr)
        return 2
    all_met = True
    for name in sys.argv[2:] or SECTIONS:
        print(f"== {name}", flush=True)
        try:
            for figure in SECTIONS[name](Path(sys.argv[1]).resolve()):
                print(figure, flush=True)
                all_met &= figure.met()
        except NotMeasured as cause:
            print(f"not measured: {cause}")
            all_met = False
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
