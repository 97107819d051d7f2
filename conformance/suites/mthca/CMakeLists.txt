ibconform_suite(mthca DEPENDS verbs_rig)
