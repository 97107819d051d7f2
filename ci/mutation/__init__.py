"""Measures the conformance suite against copies of the reference that have been changed."""
