ibconform_suite(sm)
