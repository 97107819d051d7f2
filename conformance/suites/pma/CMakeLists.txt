ibconform_suite(pma)
