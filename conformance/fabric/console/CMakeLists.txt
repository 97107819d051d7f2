ibconform_library(console DEPENDS fabric)
