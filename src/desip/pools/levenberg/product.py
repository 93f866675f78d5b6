"""A matrix product for Numba, for matrices of a few rows.

BLAS first copies its operands into panels, which at five rows takes longer than the sums. This
reads them where they lie. LLVM splits its vectors into whatever registers the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# The sums of one tile fill 10 of AVX2's 16 registers.
TILE_ROWS, LANES = 5, 16


def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def _typed(_: Any, out: Any, left: Any, right: Any) -> Any:
    single = {out.dtype, left.dtype, right.dtype} == {types.float32}
    return (types.void(out, left, right), _write_loops) if single else None


# In compiled code, `multiply(out, left, right)` fills `out` with `left @ right`. The rows of `out`
# and `right` must be contiguous, and the width of `out` `padded`. Any further rows of `left`, and
# rows or columns of `right`, are ignored.
multiply: Any = intrinsic(_typed)


def _write_loops(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    out, left, right = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, arguments, strict=True)
    )
    height, width = cgutils.unpack_tuple(builder, out.shape)
    depth, index = builder.extract_value(left.shape, 1), cgutils.intp_t
    vector = ir.VectorType(ir.FloatType(), LANES)
    zeros, first_lane = vector(None), ir.VectorType(cgutils.int32_t, LANES)(None)

    def at(matrix: Any, row: Any, column: Any, kind: Any = vector) -> Any:
        down, across = cgutils.unpack_tuple(builder, matrix.strides)
        offset = builder.add(builder.mul(row, down), builder.mul(column, across))
        start = builder.bitcast(matrix.data, cgutils.voidptr_t)
        return builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())

    def every(step: int, stop: Any) -> Any:
        return cgutils.for_range_slice(builder, index(0), stop, index(step))

    with every(LANES, width) as (column, _), every(TILE_ROWS, height) as (top, _):
        # A tile that hangs over the edge repeats its first row.
        rows = [builder.add(top, index(row)) for row in range(TILE_ROWS)]
        rows = [builder.select(builder.icmp_signed("<", row, height), row, top) for row in rows]
        sums = [cgutils.alloca_once_value(builder, zeros) for _ in rows]
        with every(1, depth) as (inner, _):
            lanes = builder.load(at(right, inner, column), align=4)
            for row, total in zip(rows, sums, strict=True):
                factor = builder.load(at(left, row, inner, vector.element))
                factors = builder.insert_element(zeros, factor, index(0))
                factors = builder.shuffle_vector(factors, zeros, first_lane)
                term = builder.fmul(factors, lanes, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), at(out, row, column), align=4)
