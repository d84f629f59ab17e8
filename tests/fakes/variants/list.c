#include "tests/fakes/variants/faults.h"
#include "tests/fakes/variants/wrong.h"

const struct variant *catalog_extra_variant(size_t index) {
    size_t fault_count = 0;
    while (fault_variant(fault_count))
        fault_count++;
    return index < fault_count ? fault_variant(index) : wrong_variant(index - fault_count);
}
