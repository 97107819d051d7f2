ibconform_suite(ipoib DEPENDS ipoib_rig)
