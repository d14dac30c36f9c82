/* Passes a call's arguments on without knowing their types.
 *
 * A handle is an int in MPICH and a pointer in Open MPI. Each argument is taken as a whole word:
 * 64-bit Linux gives either kind a register or a stack slot of its own. */
#pragma once

#include <stdint.h>

typedef uintptr_t word;
_Static_assert(sizeof(word) == sizeof(int64_t), "the tracer needs a 64-bit target");

typedef void (*any_function)(void);

#define EACH_1(F) F(a)
#define EACH_2(F) EACH_1(F), F(b)
#define EACH_3(F) EACH_2(F), F(c)
#define EACH_4(F) EACH_3(F), F(d)
#define EACH_5(F) EACH_4(F), F(e)
#define EACH_6(F) EACH_5(F), F(f)
#define EACH_7(F) EACH_6(F), F(g)
#define EACH_8(F) EACH_7(F), F(h)
#define EACH_9(F) EACH_8(F), F(i)
#define EACH_10(F) EACH_9(F), F(j)
#define EACH_11(F) EACH_10(F), F(k)
#define EACH_12(F) EACH_11(F), F(l)

#define AS_PARAMETER(name) word name
#define AS_ARGUMENT(name) name

/* The parameter list of a function with `n` of them, and a call from within it. */
#define WORDS(n) EACH_##n(AS_PARAMETER)
#define FORWARD(function, n) ((int (*)(WORDS(n)))(function))(EACH_##n(AS_ARGUMENT))
