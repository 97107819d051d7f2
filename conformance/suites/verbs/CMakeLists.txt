ibconform_suite(verbs DEPENDS verbs_rig)
