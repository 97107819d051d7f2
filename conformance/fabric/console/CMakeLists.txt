ibconform_library(console COLD DEPENDS fabric)
