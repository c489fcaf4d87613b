// Kernels that sample, read and write bindless images.
#pragma once

#include "imports.hpp"

using experimental::bindless_image_sampler;

constexpr auto edge = sycl::addressing_mode::clamp_to_edge;
constexpr auto normalized = sycl::coordinate_normalization_mode::normalized;
constexpr auto in_pixels = sycl::coordinate_normalization_mode::unnormalized;
constexpr auto nearest = sycl::filtering_mode::nearest, linear = sycl::filtering_mode::linear;

// What `look` gives in a kernel for a sampled handle, which is then destroyed.
template <class Look>
float on_device(sycl::queue queue, experimental::sampled_image_handle handle, Look look) {
  Usm<float> result(queue, 1);
  queue.single_task([=, out = result.data] { *out = look(handle); });
  experimental::destroy_image_handle(handle, queue);
  return result.read()[0];
}

// The same for an image whose channels count up from 0.
template <class Look>
float sample(const image_descriptor &image, bindless_image_sampler sampler, Look look) {
  auto queue = image_queue();
  image_mem memory(image, queue);
  const Floats given = counting(sides(image).size() * image.num_channels);
  queue.ext_oneapi_copy(given.data(), memory.get_handle(), image);
  return on_device(queue, experimental::create_image(memory, sampler, image, queue), look);
}

CASE(kernel_samples_each_kind_of_image) {
  const bindless_image_sampler smooth(edge, in_pixels, linear), point(edge, normalized, nearest);
  CHECK(sample({sycl::range(8), 1, fp32}, smooth,
               [](auto image) { return experimental::sample_image<float>(image, 3.f); }) == 2.5);
  CHECK(sample({sycl::range(8, 4), 4, fp32}, point, [](auto image) {
          return experimental::sample_image<sycl::float4>(image, sycl::float2(.3f, .6f)).z();
        }) == 4 * 18 + 2);
  CHECK(sample({sycl::range(8, 4, 2), 1, fp32}, smooth, [](auto image) {
          return experimental::sample_image<float>(image, sycl::float3(.5f, .5f, 1.f));
        }) == 16);
  CHECK(sample({sycl::range(8, 4), 1, fp32, image_type::array, 1, 3}, smooth, [](auto image) {
          return experimental::sample_image_array<float>(image, sycl::float2(1.5f, 1.f), 2);
        }) == 69);
  CHECK(sample({sycl::range(4, 4), 1, fp32, image_type::cubemap, 1, 6}, point, [](auto image) {
          return experimental::sample_cubemap<float>(image, sycl::float3(.25f, -1.f, .75f));
        }) == 50);
  CHECK(sample({sycl::range(4, 4), 1, fp32, image_type::gather}, smooth, [](auto image) {
          return experimental::gather_image<sycl::float4>(image, sycl::float2(2.f, 1.f), 0).y();
        }) == 6);
}

CASE(kernel_blends_the_levels_of_a_mipmap) {
  auto queue = image_queue();
  const image_descriptor image(sycl::range(2, 2), 1, fp32, image_type::mipmap, 2);
  image_mem mipmap(image, queue);
  const Floats levels[] = {Floats(4, 10), Floats(1, 20)};
  for (unsigned level : {0, 1})
    queue.ext_oneapi_copy(levels[level].data(), mipmap.get_mip_level_mem_handle(level),
                          image.get_mip_level_desc(level));
  const bindless_image_sampler sampler(edge, normalized, nearest, linear, 0, 1, 8);
  CHECK(on_device(queue, experimental::create_image(mipmap, sampler, image, queue), [](auto image) {
          return experimental::sample_mipmap<float>(image, sycl::float2(.25f, .25f), .5f);
        }) == 15);
}

CASE(kernel_reads_images_over_usm) {
  auto queue = image_queue();
  const image_descriptor plane(sycl::range(9, 6), 1, fp32), line(sycl::range(54), 1, fp32);
  const Floats given = counting(54);
  const bindless_image_sampler sampler(edge, in_pixels, nearest);
  size_t pitch = 0;
  void *rows = experimental::pitched_alloc_device(&pitch, plane, queue);
  queue.ext_oneapi_copy(given.data(), rows, plane, pitch);
  auto handle = experimental::create_image(rows, pitch, sampler, plane, queue);
  CHECK(on_device(queue, handle, [](auto image) {
          return experimental::sample_image<float>(image, sycl::float2(2.5f, 5.5f));
        }) == 47);
  sycl::free(rows, queue);
  for (auto kind : {sycl::usm::alloc::device, sycl::usm::alloc::shared, sycl::usm::alloc::host}) {
    Usm<float> plain(queue, 54, kind);
    queue.copy(given.data(), plain.data, 54);
    CHECK(on_device(queue, experimental::create_image(plain.data, 0, sampler, line, queue),
                    [](auto image) { return experimental::fetch_image<float>(image, 53); }) == 53);
  }
}

inline void double_each_pixel(sycl::queue queue, experimental::image_mem_handle memory,
                              const image_descriptor &image) {
  auto handle = experimental::create_image(memory, image, queue);
  queue.parallel_for(sycl::range(image.width, image.height), [=](sycl::id<2> id) {
    const sycl::int2 at(id[0], id[1]);
    experimental::write_image(handle, at, 2 * experimental::fetch_image<float>(handle, at));
  });
  experimental::destroy_image_handle(handle, queue);
}

CASE(kernel_writes_an_unsampled_image) {
  auto queue = image_queue();
  const image_descriptor image(sycl::range(9, 6), 1, fp32);
  image_mem memory(image, queue);
  const Floats given = counting(54);
  queue.ext_oneapi_copy(given.data(), memory.get_handle(), image);
  double_each_pixel(queue, memory.get_handle(), image);
  CHECK(holds(read(queue, memory.get_handle(), image), [](int i) { return 2 * i; }));
}

CASE(kernel_writes_an_image_of_vulkans) {
  auto queue = image_queue();
  Vulkan vulkan(queue.get_device());
  auto exported = vulkan.image(shared_plane.width, shared_plane.height);
  vulkan.upload(exported, counting(shared_count));
  vulkan.finish();
  auto memory = import_memory(queue, exported);
  auto mapped = experimental::map_external_image_memory(memory, shared_plane, queue);
  double_each_pixel(queue, mapped, shared_plane);
  experimental::unmap_external_image_memory(mapped, image_type::standard, queue);
  experimental::release_external_memory(memory, queue);
  queue.wait_and_throw();
  vulkan.download(exported);
  CHECK(holds(vulkan.finish(), [](int i) { return 2 * i; }));
}
