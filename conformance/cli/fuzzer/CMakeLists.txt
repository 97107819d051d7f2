ibconform_library(sm_fuzzer DEPENDS report)
