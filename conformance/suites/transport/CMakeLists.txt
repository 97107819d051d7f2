ibconform_suite(transport)
