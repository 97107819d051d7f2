ibconform_library(station DEPENDS cm fabric infinihost)
