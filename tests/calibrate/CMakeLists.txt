easier_add_pytest(calibrate test_calibrate.py)
easier_label(examples calibrate)
