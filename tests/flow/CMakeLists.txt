easier_add_pytest(flow test_flow.py)

get_directory_property(all TESTS)
easier_label(examples ${all})
