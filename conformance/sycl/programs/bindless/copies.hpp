// Each form of `ext_oneapi_copy`.
#pragma once

#include "../harness.hpp"

using experimental::image_descriptor;
using experimental::image_mem;
using experimental::image_type;
using Floats = std::vector<float>;
using Box = sycl::range<3>;

constexpr auto fp32 = sycl::image_channel_type::fp32;

inline sycl::queue image_queue() {
  auto queue = in_order_queue();
  NEEDS(queue.get_device().has(sycl::aspect::ext_oneapi_bindless_images), "bindless images");
  return queue;
}

inline Floats counting(size_t count, float first = 0) {
  Floats values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

// The width, the height, and the depth or the layers.
inline Box sides(const image_descriptor &image) {
  size_t last = image.array_size > 1 ? image.array_size : image.depth;
  return {image.width, std::max<size_t>(image.height, 1), std::max<size_t>(last, 1)};
}

inline Floats read(sycl::queue queue, experimental::image_mem_handle from,
                   const image_descriptor &image) {
  Floats values(sides(image).size() * image.num_channels);
  queue.ext_oneapi_copy(from, values.data(), image).wait_and_throw();
  return values;
}

// What copying `part` does to packed pixels of one channel.
inline void copy_part(Floats &to, Box to_sides, Box at, const Floats &from, Box from_sides,
                      Box start, Box part) {
  auto index = [&](Box whole, Box origin, size_t n) {
    size_t x = n % part[0], y = n / part[0] % part[1], z = n / part[0] / part[1];
    return origin[0] + x + whole[0] * (origin[1] + y + whole[1] * (origin[2] + z));
  };
  for (size_t n = 0; n < part.size(); ++n)
    to[index(to_sides, at, n)] = from[index(from_sides, start, n)];
}

inline void check_copies(const image_descriptor &image) {
  auto queue = image_queue();
  const Box whole = sides(image), zero(0, 0, 0);
  const Box at(2, whole[1] > 1, whole[2] > 1), part(3, whole[1] / 2 + 1, whole[2] / 2 + 1);
  const Box host(whole[0] + 1, whole[1] + at[1], whole[2]);
  image_mem first(image, queue), second(image, queue);
  Floats model = counting(whole.size()), other = counting(host.size(), 1000);
  queue.ext_oneapi_copy(model.data(), first.get_handle(), image);
  queue.ext_oneapi_copy(first.get_handle(), image, second.get_handle(), image);
  CHECK(read(queue, second.get_handle(), image) == model);

  queue.ext_oneapi_copy(other.data(), at, host, first.get_handle(), zero, image, part);
  queue.ext_oneapi_copy(first.get_handle(), zero, image, second.get_handle(), at, image, part);
  queue.wait_and_throw();
  copy_part(model, whole, at, other, host, at, part);
  CHECK(read(queue, second.get_handle(), image) == model);

  Floats expected = other;
  copy_part(expected, host, zero, model, whole, at, part);
  queue.ext_oneapi_copy(second.get_handle(), at, image, other.data(), zero, host, part);
  queue.wait_and_throw();
  CHECK(other == expected);
}

CASE(copy_parts_of_images_of_one_to_three_dimensions) {
  check_copies({sycl::range(9), 1, fp32});
  check_copies({sycl::range(9, 6), 1, fp32});
  check_copies({sycl::range(9, 6, 4), 1, fp32});
}

CASE(copy_parts_of_arrays) {
  check_copies({sycl::range(9), 1, fp32, image_type::array, 1, 4});
  check_copies({sycl::range(9, 6), 1, fp32, image_type::array, 1, 4});
}

CASE(copy_parts_of_a_cubemap) {
  NEEDS(sycl::device{}.has(sycl::aspect::ext_oneapi_cubemap), "cubemaps");
  check_copies({sycl::range(6, 6), 1, fp32, image_type::cubemap, 1, 6});
}

CASE(copy_each_level_of_a_mipmap) {
  auto queue = image_queue();
  NEEDS(queue.get_device().has(sycl::aspect::ext_oneapi_mipmap), "mipmaps");
  CHECK(queue.get_device().get_info<experimental::info::device::mipmap_max_anisotropy>() == 16);
  const image_descriptor image(sycl::range(8, 4), 2, fp32, image_type::mipmap, 3);
  image_mem mipmap(image, queue);
  for (unsigned level : {0, 1, 2}) {
    auto handle = mipmap.get_mip_level_mem_handle(level);
    CHECK(experimental::get_image_range(handle, queue) == Box(8 >> level, 4 >> level, 0));
    CHECK(experimental::get_image_num_channels(handle, queue) == 2);
    const Floats given = counting(64 >> 2 * level, level);
    queue.ext_oneapi_copy(given.data(), handle, image.get_mip_level_desc(level));
    CHECK(read(queue, handle, image.get_mip_level_desc(level)) == given);
  }
}

CASE(copy_through_pitched_memory) {
  auto queue = image_queue();
  const image_descriptor image(sycl::range(9, 6), 1, fp32);
  const Box whole = sides(image), zero(0, 0, 0), at(2, 1, 0), part(3, 4, 1);
  size_t pitch = 0;
  void *a = experimental::pitched_alloc_device(&pitch, image, queue);
  void *b = experimental::pitched_alloc_device(&pitch, image, queue);
  image_mem first(image, queue), second(image, queue);
  Floats model = counting(54), other = counting(54, 1000), found(54);
  queue.ext_oneapi_copy(model.data(), a, image, pitch);
  queue.ext_oneapi_copy(a, image, pitch, first.get_handle(), image);
  queue.ext_oneapi_copy(first.get_handle(), image, b, image, pitch);
  queue.ext_oneapi_copy(b, image, pitch, a, image, pitch);
  queue.ext_oneapi_copy(a, found.data(), image, pitch).wait_and_throw();
  CHECK(found == model);

  queue.ext_oneapi_copy(other.data(), at, b, zero, image, pitch, whole, part);
  queue.ext_oneapi_copy(b, zero, image, pitch, second.get_handle(), at, image, part);
  queue.ext_oneapi_copy(second.get_handle(), at, image, b, at, image, pitch, part);
  queue.ext_oneapi_copy(b, at, image, pitch, a, zero, image, pitch, part);
  queue.ext_oneapi_copy(a, zero, found.data(), at, image, pitch, whole, part).wait_and_throw();
  copy_part(model, whole, at, other, whole, at, part);
  CHECK(found == model);
  sycl::free(a, queue);
  sycl::free(b, queue);
}

CASE(copy_of_a_freed_image_throws) {
  auto queue = image_queue();
  const image_descriptor image(sycl::range(9, 6), 1, fp32);
  auto handle = experimental::alloc_image_mem(image, queue);
  experimental::free_image_mem(handle, image_type::standard, queue);
  CHECK(thrown_by([&] { read(queue, handle, image); }));
}
