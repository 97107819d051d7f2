ibconform_library(mthca_stack DEPENDS mthca infinihost harness)
