// The functions of libsycl 2026.2 that its oneMKL needs to load, and that earlier runtimes lack.
// They only print, or handle an error that the program leaves alone, so no test should call one.

#include <stdlib.h>

#define STAND_IN(name)                                                                             \
  void name(void) { abort(); }

STAND_IN(_ZN4sycl3_V13ext6oneapilsERSoRKNS2_8bfloat16E)
STAND_IN(_ZN4sycl3_V16detail19defaultAsyncHandlerENS0_14exception_listE)
STAND_IN(_ZN4sycl3_V16detail19reportAdjustedRangeEimm)
STAND_IN(_ZN4sycl3_V16detail9half_impllsERSoRKNS2_4halfE)
