ibconform_library(ipoib DEPENDS ipoib_frames)
