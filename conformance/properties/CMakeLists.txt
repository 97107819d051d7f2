ibconform_unit_tests(properties DEPENDS spec wire)
