// SYCL programs as users write them. Each runs in a process of its own, on the default device.
//
//   clients            runs every case
//   clients PATTERN    runs the cases whose names match a regular expression
//
// They share one file because each file costs the compiler ten seconds.

#define SYCL_EXT_ONEAPI_BACKEND_CUDA_EXPERIMENTAL 1
#include "harness.hpp"

#include "cases/buffers.hpp"
#include "cases/cuda.hpp"
#include "cases/cuda_memory.hpp"
#include "cases/graphs.hpp"
#include "cases/groups.hpp"
#include "cases/images.hpp"
#include "cases/opencl.hpp"
#include "cases/overlap.hpp"
#include "cases/programs.hpp"
#include "cases/queues.hpp"
#include "cases/translated.hpp"
#include "cases/usm.hpp"

#include "runner.hpp"
