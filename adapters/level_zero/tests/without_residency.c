// Intel's real driver, but for one function. With no GPU and no simulator library behind it, the
// driver has nowhere to make memory resident. The loader finds every other table in the driver,
// which this is linked to.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <ze_ddi.h>

static ze_result_t succeed(ze_context_handle_t, ze_device_handle_t, void *, size_t) {
  return ZE_RESULT_SUCCESS;
}

ze_result_t zeGetContextProcAddrTable(ze_api_version_t version, ze_context_dditable_t *table) {
  ze_pfnGetContextProcAddrTable_t real = dlsym(RTLD_NEXT, "zeGetContextProcAddrTable");
  ze_result_t result = real(version, table);
  table->pfnMakeMemoryResident = succeed;
  return result;
}
