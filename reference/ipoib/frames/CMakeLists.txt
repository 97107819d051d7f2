ibconform_library(ipoib_frames DEPENDS wire)
