ibconform_library(transport DEPENDS fabric)
