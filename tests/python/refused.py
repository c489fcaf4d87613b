"""One of oneMKL's BLAS, LAPACK and FFT on a card that runs translated SPIR-V."""

import sys

import dpnp
import numpy

matrix = dpnp.asarray(numpy.eye(64))
calls = {"blas": lambda m: m @ m, "lapack": dpnp.linalg.inv, "fft": dpnp.fft.fft}
try:
    calls[sys.argv[1]](matrix)
except (RuntimeError, ValueError) as error:
    print(error)
