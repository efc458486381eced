"""Tensors beside NumPy's arrays."""
import ast
import copy
import inspect
import operator
import pathlib
import pickle

import numpy
import pytest

import easier
from easier import Error, Tensor

VALUES = numpy.random.default_rng(1).uniform(0.1, 0.9, (5, 3, 4))


def same(tensor, array):
    values = tensor.collect()
    return values.dtype == array.dtype and numpy.array_equal(values, array)


@pytest.mark.parametrize("given, dtype", [
    ("?", "?"), ("i1", "i4"), ("u1", "i4"), (">i2", "i4"), ("u2", "i4"), (">i4", "i4"),
    ("u4", "i8"), (">u8", "i8"), ("q", "i8"), ("f2", "f4"), (">f4", "f4"), (">f8", "f8")])
def test_arrays_of_any_layout_convert(runtime, cells, given, dtype):
    whole = (numpy.arange(120).reshape(10, 3, 4) % 100).astype(given)
    unaligned = numpy.frombuffer(b"x" + whole[:5].tobytes(), given, offset=1).reshape(5, 3, 4)
    for view in (whole[::-2, :, ::3], numpy.asfortranarray(whole[:5]), whole[5:, 1, 2], unaligned,
                 numpy.broadcast_to(whole[0], (5, 3, 4))):
        assert same(Tensor(cells, view), view.astype(dtype))
        assert same(Tensor(runtime, view), view.astype(dtype))
    assert same(Tensor(runtime, whole[0, 0, 1]), numpy.ones((), dtype))
    assert same(Tensor(easier.Set(runtime, "none", 0), whole[:0]), whole[:0].astype(dtype))


@pytest.mark.parametrize("values, phrase", [
    (numpy.ones(5, complex), "complex128"), (numpy.ones(5, numpy.longdouble), "float128"),
    (numpy.ones(5, object), "object"), (list("hello"), "U1"), (None, "object"),
    (numpy.ones(5, "M8[s]"), "datetime64"), (numpy.ones(5, "i4,f8"), "dtype"),
    (numpy.full(5, 2**63, "u8"), "too large for int64"), (2**63, "too large for int64"),
    ([-1, 2**63, 0, 0, 0], "too large for int64"), (numpy.ones((5, 0)), "rows of shape"),
    (numpy.ma.masked_less(numpy.arange(5), 2), "masked"), (numpy.ones(4), "4 rows")])
def test_other_arrays_are_refused_by_name(cells, values, phrase):
    with pytest.raises(Error, match=f"^test_tensors.py:[0-9]+: .*{phrase}"):
        Tensor(cells, values)


def test_loaders(runtime, cells, tmp_path):
    index = numpy.arange(5)
    source = VALUES.copy()
    loader = easier.array(source)
    source[...] = 0
    easier.save(tmp_path / "a.h5", {"x": Tensor(cells, loader)})
    assert easier.hdf5_shape(runtime, tmp_path / "a.h5", "x") == VALUES.shape
    for loader, array in [
            (easier.hdf5(tmp_path / "a.h5", "x"), VALUES), (easier.slabs(VALUES), VALUES),
            (easier.scattered(index[::-1], VALUES), VALUES[::-1]),
            (easier.generate(lambda i: VALUES[i]), VALUES),
            (easier.arange(start=2, step=3), 2 + 3 * index), (easier.linspace(0, 1), index / 4),
            (easier.full(7, 2), numpy.full((5, 2), 7)),
            (easier.ones((), numpy.float32), numpy.ones(5, "f4"))]:
        assert same(Tensor(cells, loader), array)
    x = Tensor(cells, VALUES > 0.5)
    assert numpy.array_equal(x.collect_at([4, 4, 0]), VALUES[[4, 4, 0]] > 0.5)
    assert x.collect_at([]).shape == (0, 3, 4)
    assert numpy.array_equal(x.collect_slab(5), x.collect_on(0))
    with pytest.raises(Error, match="a row for each"):
        easier.generate(lambda i: 1.0)


@pytest.mark.parametrize("key", [
    1, -1, (0, 2), numpy.int8(1), slice(1, None), slice(-9, 9), slice(None, None, -1), ..., (),
    (..., 1), None, (slice(None), None, slice(0, 4, 2)), (None, 1, ..., None), [2, 0],
    (1, [3, -4]), (slice(None, None, 2), slice(3, 0, -2)), (..., numpy.array([1, 3]))], ids=str)
def test_indices_read_and_write_as_in_numpy(cells, key):
    x, array = Tensor(cells, VALUES), VALUES.copy()
    assert same(x[key], numpy.stack([row[key] for row in array]))
    x[key] *= 3
    x[key] += [1.5] if x[key].shape else 1.5
    for row in array:
        row[key] = row[key] * 3 + 1.5
    assert same(x, array)


@pytest.mark.parametrize("key, phrase", [
    (3, "outside"), ((0, 0, 0), "not an axis"), (slice(2, 2), "nothing"), (1.0, "float"),
    (True, "bool"), (([0], [1]), "one axis"), (2**70, "too large"), ((..., ...), "ellipsis")])
def test_bad_indices_are_refused(cells, key, phrase):
    with pytest.raises(Error, match=phrase):
        Tensor(cells, VALUES)[key]


def test_a_write_through_a_copy_is_refused(cells):
    x = Tensor(cells, VALUES)
    for part in x[0], x.T, x.reshape(-1):
        with pytest.raises(Error, match="is a copy"):
            part[1] = 0
    first = x[0]
    first += 1
    assert same(x, VALUES)


@pytest.mark.parametrize(
    "name", "add sub mul truediv floordiv mod pow and xor or lshift rshift lt ge eq".split())
def test_operators_work_from_both_sides_and_in_place(cells, name):
    apply = getattr(operator, f"__{name}__")
    a, b = numpy.arange(1, 16).reshape(5, 3), numpy.array([2, 1, 3])
    if name in ("and", "or"):
        a, b = a % 2 == 0, b > 1
    if name in ("truediv", "pow"):
        a = a * 1.0
    x = Tensor(cells, a)
    for other in b, b.tolist(), b[0], b[0].item():
        assert numpy.allclose(apply(x, other).collect(), apply(a, other), rtol=1e-15)
        assert numpy.allclose(apply(other, x).collect(), apply(other, a), rtol=1e-15)
    if in_place := getattr(operator, f"__i{name}__", None):
        assert in_place(x, b) is x and numpy.allclose(x.collect(), apply(a, b), rtol=1e-15)


def test_functions_mean_what_numpys_do(cells):
    x, square = Tensor(cells, VALUES), Tensor(cells, VALUES[:, :, :3])
    ufuncs = [ufunc for name in dir(easier)
              if isinstance(ufunc := getattr(numpy, name, None), numpy.ufunc)
              and not name.startswith(("logical", "floor_", "matmul"))]
    assert len(ufuncs) > 20
    for ufunc in ufuncs:
        others = [0.5] * (ufunc.nin - 1)
        assert numpy.allclose(ufunc(x, *others).collect(), ufunc(VALUES, *others)), ufunc
    for function in [
            lambda a: numpy.where(a > 0.5, a, 0), lambda a: numpy.clip(a, 0.3, 0.6),
            lambda a: numpy.concatenate([a, a], axis=1), lambda a: numpy.stack([a, -a], -1),
            lambda a: numpy.einsum("ij,kj->ik", a, a), lambda a: a.T @ a, numpy.transpose,
            lambda a: numpy.linalg.solve(a, a[0]), numpy.linalg.inv, numpy.linalg.det,
            lambda a: numpy.cross(a[0], a[1]), lambda a: numpy.min(a, 0), lambda a: a.mean(-1),
            lambda a: numpy.linalg.norm(a, axis=0), numpy.ones_like, lambda a: a.reshape(9, 1)]:
        assert numpy.allclose(function(square).collect(), [function(a) for a in square.collect()])
    assert numpy.allclose(numpy.asarray(x.sum()), VALUES.sum(axis=0))
    with pytest.raises(Error, match="numpy.sort cannot"):
        numpy.sort(x)


def test_random_numbers_index_a_table(runtime, cells):
    index = easier.random_bits(cells, 7, shape=2) & 3
    table, drawn = numpy.arange(8.0).reshape(4, 2), index.collect()
    assert same(Tensor(runtime, table)[index, ::-1], table[drawn, ::-1])
    assert same(easier.sum_by(index, 1, 4), numpy.bincount(drawn.ravel(), minlength=4))


def test_python_numbers_take_the_dtype_of_tensors(cells):
    x = Tensor(cells, 1, dtype="float32")
    assert {(0.1 * x).dtype, easier.stack([0.5, x > 0, x]).dtype} == {x.dtype}
    assert Tensor(cells, 1).dtype == numpy.int64


def test_a_tensor_is_a_good_python_object(runtime, cells):
    x = Tensor(cells, VALUES)
    assert repr(x) == '<easier.Tensor on "cells" (5 elements), shape (3, 4), float64>'
    assert x.set == cells and {cells: 1}[x.set] == {x: 1}[x] and cells != x.shape
    assert (x == None) is False  # noqa: E711
    twin = copy.deepcopy(x)
    x[:] = 0
    assert same(twin, VALUES)
    count = easier.sum(easier.element_index(cells))
    assert (count.item(), float(count), int(count), bool(count)) == (10, 10.0, 10, True)
    with pytest.raises(Error, match="easier.any"):
        bool(x)


def public(space):
    return {name: value for name, value in vars(space).items() if not name.startswith("_")}


def test_no_misuse_crashes(runtime, cells, tmp_path, monkeypatch):
    """Calls everything with arguments of all kinds. Any exception will do."""
    monkeypatch.chdir(tmp_path)
    classes = [value for value in public(easier).values() if inspect.isclass(value)]
    x, loop = Tensor(cells, 1.0), []
    loop.append(loop)
    same_cell = easier.Selector(cells, cells, easier.arange())
    matrix = easier.Linsys(x, 0 * x, same_cell, easier.Reducer(same_cell))
    mesh = easier.rectangle_mesh(runtime, (1, 1))
    objects = [x, runtime, cells, same_cell, matrix, mesh, mesh.corners(mesh.cells()),
               easier.Solver(runtime, matrix, x), easier.Checkpoint(runtime, "state"),
               easier.FiniteVolumes(mesh), easier.Quadrature(mesh, 1), easier.Space(mesh, 1)]
    arguments = [None, -1, 0, 2**31 - 1, "cg", [], loop, {}, Tensor.__new__(Tensor), lambda *_: 0,
                 easier.sqrt(2), *objects[:6]]
    functions = [value for name, value in public(easier).items() if name != "Runtime"]
    functions += [getattr(one, name) for one in objects for name in public(type(one))]
    functions += [method for kind in classes for method in public(kind).values()]
    pick, refused = numpy.random.default_rng(1).integers, 0
    for function in filter(callable, functions):
        for count in [0] + [1, 2, 3] * 12:
            try:
                function(*[arguments[i] for i in pick(len(arguments), size=count)])
            except Exception:
                refused += 1
    assert refused > 1000
    for kind in set(classes) - {Error}:
        empty = kind.__new__(kind)
        for name in public(kind):
            with pytest.raises((TypeError, Error)):
                getattr(empty, name)()
            with pytest.raises((TypeError, AttributeError)):
                getattr(kind, name)(None)
    for one in objects:
        with pytest.raises(TypeError, match="cannot pickle"):
            pickle.dumps(one, protocol=0)


def test_the_stubs_list_all_that_there_is_and_it_has_docstrings():
    def names(node):
        named = {child.target.id if isinstance(child, ast.AnnAssign) else child.name: child
                 for child in node.body
                 if isinstance(child, ast.FunctionDef | ast.ClassDef | ast.AnnAssign)}
        return {name: child for name, child in named.items() if name[0] != "_"}

    stubs = list((pathlib.Path(easier.__file__).parent / "_core").glob("[a-z]*.pyi"))
    assert len(stubs) == sum(map(inspect.ismodule, public(easier._core).values()))
    for stub in stubs:
        listed, area = names(ast.parse(stub.read_text())), getattr(easier._core, stub.stem)
        assert listed.keys() == public(area).keys()
        for name, value in public(area).items():
            assert getattr(easier, name).__doc__.strip().endswith("."), name
            if inspect.isclass(value):
                assert names(listed[name]).keys() == public(value).keys()
