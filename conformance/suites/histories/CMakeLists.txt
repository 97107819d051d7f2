ibconform_suite(histories DEPENDS subnet_world)
