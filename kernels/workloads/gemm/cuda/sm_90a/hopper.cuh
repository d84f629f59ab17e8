/* Hopper's asynchronous instructions, by name. Addresses of type `unsigned` are in shared memory.
 */
#pragma once

#include <stdint.h>

#define INLINE __device__ __forceinline__

/* A barrier in shared memory, whose phase ends once `count` arrivals and all expected bytes are in.
 */
struct Barrier {
    static constexpr unsigned BYTES = 8;
    unsigned address;

    INLINE void init(unsigned count) const {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(count));
    }

    INLINE void arrive() const {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
    }

    INLINE void arrive_in_block(unsigned rank) const {
        asm volatile("{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;"
                     "mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(address),
                     "r"(rank)
                     : "memory");
    }

    INLINE void arrive_expecting(unsigned bytes) const {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address),
                     "r"(bytes)
                     : "memory");
    }

    /* For the end of the phase with that parity. A wait that never ends is a fault, not a hang. */
    INLINE void wait(unsigned parity) const {
        for (unsigned tries = 0;; tries++) {
            unsigned ended;
            asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                         "selp.b32 %0, 1, 0, p; }"
                         : "=r"(ended)
                         : "r"(address), "r"(parity)
                         : "memory");
            if (ended)
                return;
            if (tries > 1u << 22)
                __trap();
        }
    }
};

/* Shows every block of the cluster the barriers that the others have set up. */
INLINE void publish_barriers() {
    asm volatile(
        "fence.mbarrier_init.release.cluster; barrier.cluster.arrive; barrier.cluster.wait;" ::
            : "memory");
}

#define BULK_COPY "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"

INLINE void copy_in(unsigned to, const void *from, unsigned bytes, Barrier done) {
    asm volatile(BULK_COPY " [%0], [%1], %2, [%3];" ::"r"(to), "l"(from), "r"(bytes),
                 "r"(done.address)
                 : "memory");
}

/* To the same place, and the same barrier, in blocks 0 and 1 of the cluster. */
INLINE void copy_in_to_both(unsigned to, const void *from, unsigned bytes, Barrier done) {
    asm volatile(BULK_COPY ".multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(to), "l"(from),
                 "r"(bytes), "r"(done.address), "h"(uint16_t{3})
                 : "memory");
}

template <int COUNT> INLINE void shrink_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(COUNT));
}

template <int COUNT> INLINE void grow_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(COUNT));
}

/* A matrix in shared memory, as the tensor cores are told of it. Both kinds have 1024 bytes to each
 * eight rows. */
struct Operand {
    uint64_t descriptor;

    static INLINE Operand swizzled(unsigned address) {
        return {(address & 0x3ffff) >> 4 | 1ull << 16 | 64ull << 32 | 1ull << 62};
    }

    static INLINE Operand unswizzled(unsigned address) {
        return {(address & 0x3ffff) >> 4 | 8ull << 16 | 64ull << 32};
    }

    INLINE Operand after(unsigned bytes) const {
        return {descriptor + bytes / 16};
    }
};

INLINE void begin_products() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

INLINE void commit_products() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* Until at most that many commits are still under way. */
template <int PENDING> INLINE void await_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

/* Keeps the compiler from reading a sum ahead of the wait for it. */
INLINE float settled(float &sum) {
    asm volatile("" : "+f"(sum)::"memory");
    return sum;
}

/* multiply(sums, a, b, keep): a warpgroup starts sums = a b, plus sums if `keep`, where a is 64 by
 * 16, b is 16 by WIDTH, and a thread has WIDTH / 2 sums. The sums are operands 0 and up. */
// clang-format off
#define SUMS_8(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), \
    "+f"(sums[i + 4]), "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])
#define SUMS_32(i) SUMS_8(i), SUMS_8(i + 8), SUMS_8(i + 16), SUMS_8(i + 24)
#define TEN(t) "%" #t "0,%" #t "1,%" #t "2,%" #t "3,%" #t "4,%" #t "5,%" #t "6,%" #t "7,%" #t "8,%" #t "9,"
#define FIRST_30 TEN() TEN(1) TEN(2)
#define FIRST_60 FIRST_30 TEN(3) TEN(4) TEN(5)
#define FIRST_90 FIRST_60 TEN(6) TEN(7) TEN(8)
#define DEFINE_MULTIPLY(width, sum_names, operand_names, keep_name, ...)                  \
    INLINE void multiply(float (&sums)[width / 2], Operand a, Operand b, int keep) {      \
        asm volatile("{ .reg .pred p; setp.ne.b32 p, " keep_name ", 0;"                   \
                     "wgmma.mma_async.sync.aligned.m64n" #width "k16.f32.f16.f16 {"       \
                     sum_names "}, " operand_names ", p, 1, 1, 0, 0; }"                   \
                     : __VA_ARGS__ : "l"(a.descriptor), "l"(b.descriptor), "r"(keep));    \
    }
DEFINE_MULTIPLY(64, FIRST_30 "%30,%31", "%32,%33", "%34", SUMS_32(0))
DEFINE_MULTIPLY(96, FIRST_30 TEN(3) "%40,%41,%42,%43,%44,%45,%46,%47", "%48,%49", "%50",
                SUMS_32(0), SUMS_8(32), SUMS_8(40))
DEFINE_MULTIPLY(128, FIRST_60 "%60,%61,%62,%63", "%64,%65", "%66", SUMS_32(0), SUMS_32(32))
DEFINE_MULTIPLY(160, FIRST_60 TEN(6) "%70,%71,%72,%73,%74,%75,%76,%77,%78,%79", "%80,%81", "%82",
                SUMS_32(0), SUMS_32(32), SUMS_8(64), SUMS_8(72))
DEFINE_MULTIPLY(192, FIRST_90 "%90,%91,%92,%93,%94,%95", "%96,%97", "%98",
                SUMS_32(0), SUMS_32(32), SUMS_32(64))
DEFINE_MULTIPLY(208, FIRST_90 TEN(9) "%100,%101,%102,%103", "%104,%105", "%106",
                SUMS_32(0), SUMS_32(32), SUMS_32(64), SUMS_8(96))
// clang-format on
