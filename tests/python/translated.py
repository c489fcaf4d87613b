"""dpnp on the platform where Urchin translates SPIR-V, against NumPy."""

import dpctl
import dpnp
import numpy

device = dpctl.select_default_device()
assert [each.name for each in dpctl.get_devices()].count(device.name) == 1
assert dpnp.sum(dpnp.arange(10**6)) == 10**6 * (10**6 - 1) // 2

values = numpy.linspace(0.5, 9, 4099)
array = dpnp.asarray(values)
# oneMKL's vector maths does the first two.
for name in "exp", "sqrt", "cumsum", "argmax":
    found, expected = getattr(dpnp, name)(array), getattr(numpy, name)(values)
    numpy.testing.assert_allclose(dpnp.asnumpy(found), expected, rtol=1e-13, err_msg=name)

square = numpy.eye(8) + values[:64].reshape(8, 8)
for call in lambda x, m: m @ m, lambda x, m: x.linalg.inv(m), lambda x, m: x.fft.fft(m):
    found = dpnp.asnumpy(call(dpnp, dpnp.asarray(square)))
    numpy.testing.assert_allclose(found, call(numpy, square), atol=1e-12)

drawn = dpnp.asnumpy(dpnp.random.RandomState(1).uniform(size=100_000))
assert 0 <= drawn.min() and drawn.max() < 1 and abs(drawn.mean() - 0.5) < 0.01

print(device.sycl_platform.name)
