easier_add_pytest(elastic test_elastic.py)
easier_label(examples elastic)
