"""oneMKL's matrix products, LAPACK and FFT, each twice, on a card that runs translated SPIR-V."""

import faulthandler

import dpnp
import numpy

faulthandler.dump_traceback_later(120, exit=True)
CAUSES = "unknown GPU architecture", "has no OpenCL handles"

matrix = dpnp.asarray(numpy.eye(64))
for call in [lambda m: m @ m, dpnp.linalg.cholesky, dpnp.fft.fft] * 2:
    try:
        call(matrix)
    except RuntimeError as error:
        print("refused" if any(cause in str(error) for cause in CAUSES) else error)
