ibconform_library(station DEPENDS access fabric)
