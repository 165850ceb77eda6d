#pragma once

// The loop that follows reads and writes each lane on its own, though its arrays may be the same.
#if defined(__clang__)
#define KERNDOCK_LANES_ARE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#elif defined(__GNUC__)
#define KERNDOCK_LANES_ARE_INDEPENDENT _Pragma("GCC ivdep")
#else
#define KERNDOCK_LANES_ARE_INDEPENDENT
#endif

// The loop that follows is short, and would be unrolled before it could be vectorized.
#if defined(__GNUC__) && !defined(__clang__)
#define KERNDOCK_KEEP_LOOP _Pragma("GCC unroll 4")
#else
#define KERNDOCK_KEEP_LOOP
#endif
