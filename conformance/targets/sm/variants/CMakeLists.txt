ibconform_library(sm_variants COLD DEPENDS reference_sm)
