ibconform_library(infinihost DEPENDS mthca hca harness)
