"""What the factorisations promise, in every precision. The recording cannot tell these, as it is blind to the
signs of vectors."""

import itertools
import operator
import unittest

from arguments import Call
from fixture import PROTOTYPES, session
from numbers_in_memory import LEADING, TYPES

M, N = 7, 6
TOLERANCES = {"S": 1e-4, "D": 1e-12, "C": 1e-4, "Z": 1e-12}


def product(*matrices):
    result, *others = matrices
    for other in others:
        columns = list(zip(*other, strict=True))
        result = [[sum(map(operator.mul, row, column)) for column in columns] for row in result]
    return result


def adjoint(matrix):
    return [[value.conjugate() for value in column] for column in zip(*matrix, strict=True)]


def diagonal(values, rows, columns):
    return [[values[i] if i == j else 0 for j in range(columns)] for i in range(rows)]


def identity(order):
    return diagonal([1] * order, order, order)


def where(matrix, is_kept):
    return [[value if is_kept(i, j) else 0 for j, value in enumerate(row)] for i, row in enumerate(matrix)]


def hermitian(matrix, uplo):
    upper = matrix if uplo else adjoint(matrix)
    return [[upper[i][j] if i <= j else upper[j][i].conjugate() for j in range(N)] for i in range(N)]


class Outcome:
    """The arrays of a call that has been made."""

    def __init__(self, precision, routine, **settings):
        if precision in "CZ":
            routine = routine.replace("sy", "he", not routine.startswith("X"))
        name = f"cusolverDn{routine}" if routine.startswith("X") else f"cusolverDn{precision}{routine}"
        words = Call(session(), PROTOTYPES, name, {"type": precision, "m": M, "n": N, **settings}).run()
        assert words[0] == "0", words
        self.before = {array.name: TYPES[array.kind].unpack(array.before) for array in session().arrays}
        self.after = {name: session().values(name) for name in self.before}

    def given(self, name, rows=N, columns=N):
        return [self.before[name][row::LEADING][:columns] for row in range(rows)]

    def result(self, name, rows=N, columns=N):
        return [self.after[name][row::LEADING][:columns] for row in range(rows)]


def in_every_precision(**choices):
    def decorate(test):
        def run(self):
            for precision, *values in itertools.product(TOLERANCES, *choices.values()):
                with self.subTest(precision=precision, values=values):
                    self.tolerance = TOLERANCES[precision]
                    test(self, precision, *values)

        return run

    return decorate


class Identities(unittest.TestCase):
    def assert_same(self, left, right):
        pairs = zip(itertools.chain(*left), itertools.chain(*right), strict=True)
        self.assertTrue(all(abs(a - b) < self.tolerance * (1 + abs(b)) for a, b in pairs), f"{left}\n{right}")

    @in_every_precision(routine=["potrf", "Xpotrf"], uplo=[0, 1])
    def test_cholesky_factors_make_the_matrix(self, precision, routine, uplo):
        call = Outcome(precision, routine, A="dominant", uplo=uplo)
        lower = where(adjoint(call.result("A")) if uplo else call.result("A"), lambda i, j: i >= j)
        self.assert_same(product(lower, adjoint(lower)), hermitian(call.given("A"), uplo))

    @in_every_precision(pivots=["given", "null"])
    def test_lu_factors_make_the_matrix_with_its_rows_swapped(self, precision, pivots):
        call = Outcome(precision, "getrf", devIpiv=pivots, A="dominant" if pivots == "null" else "plain")
        swapped = call.given("A", M)
        for row, pivot in enumerate(call.after.get("devIpiv", [])[:N]):
            swapped[row], swapped[pivot - 1] = swapped[pivot - 1], swapped[row]
        lower = where(call.result("A", M), lambda i, j: i > j)
        for i in range(N):
            lower[i][i] = 1
        self.assert_same(product(lower, where(call.result("A"), lambda i, j: i <= j)), swapped)

    @in_every_precision()
    def test_a_solution_solves(self, precision):
        call = Outcome(precision, f"{precision}gesv")
        self.assert_same(product(call.given("dA"), call.result("dX", N, 2)), call.given("dB", N, 2))

    @in_every_precision(routine=["geqrf", "Xgeqrf"])
    def test_reflections_and_r_make_the_matrix(self, precision, routine):
        call = Outcome(precision, routine)
        packed, q = call.result("A", M), identity(M)
        for k, tau in enumerate(call.after.get("tau", call.after.get("TAU"))[:N]):
            v = [[packed[i][k] if i > k else int(i == k)] for i in range(M)]
            outer = product(v, adjoint(v))
            q = product(q, [[(i == j) - tau * outer[i][j] for j in range(M)] for i in range(M)])
        self.assert_same(product(q, where(packed, lambda i, j: i <= j)), call.given("A", M))

    @in_every_precision(
        routine=["syevd", "syevj", "syevjBatched", "syevdx", "Xsyevd", "Xsyevdx", "XsyevBatched"], uplo=[0, 1]
    )
    def test_eigenvectors_are_stretched_by_their_values(self, precision, routine, uplo):
        call = Outcome(precision, routine, A="dominant", uplo=uplo, range=1002, il=2, iu=4, batchsize=1)
        count = 3 if routine.endswith("dx") else N
        vectors = call.result("A", N, count)
        stretched = product(vectors, diagonal(call.after["W"], count, count))
        self.assert_same(product(hermitian(call.given("A"), uplo), vectors), stretched)
        self.assert_same(product(adjoint(vectors), vectors), identity(count))

    @in_every_precision(routine=["sygvd", "sygvj", "sygvdx"], itype=[1, 2, 3], uplo=[0, 1])
    def test_generalised_eigenvectors(self, precision, routine, itype, uplo):
        call = Outcome(precision, routine, A="dominant", B="dominant", uplo=uplo, itype=itype)
        a, b = (hermitian(call.given(name), uplo) for name in "AB")
        vectors = call.result("A")
        stretched = product(vectors, diagonal(call.after["W"], N, N))
        left = product(*{1: [a], 2: [a, b], 3: [b, a]}[itype], vectors)
        self.assert_same(left, product(b, stretched) if itype == 1 else stretched)

    @in_every_precision(routine=["gesvd", "Xgesvd", "gesvdj", "gesvdjBatched", "Xgesvdp"], rows=[M, 3])
    def test_singular_vectors_and_values_make_the_matrix(self, precision, routine, rows):
        is_classic = routine.endswith("svd")
        rows = max(rows, N) if is_classic else rows
        call = Outcome(precision, routine, m=rows, batchsize=1)
        right = call.result("VT") if is_classic else adjoint(call.result("V"))
        left = call.result("U", rows, rows)
        self.assert_same(product(left, diagonal(call.after["S"], rows, N), right), call.given("A", rows))
        self.assert_same(product(adjoint(left), left), identity(rows))

    @in_every_precision()
    def test_truncated_singular_vectors(self, precision):
        call = Outcome(precision, "gesvdaStridedBatched")
        left, right = call.result("d_U", M, 3), call.result("d_V", N, 3)
        self.assert_same(
            product(adjoint(left), call.given("d_A", M), right), diagonal(call.after["d_S"], 3, 3)
        )
