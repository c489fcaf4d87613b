// Images and samplers that a kernel takes as arguments.
#pragma once

#include "opencl.hpp"

inline sycl::queue image_queue() {
  auto queue = opencl_queue();
  CHECK(queue.get_device().has(sycl::aspect::ext_intel_legacy_image));
  return queue;
}

constexpr auto rgba = sycl::image_channel_order::rgba;

CASE(opencl_image_is_sampled_between_its_pixels_and_written_back) {
  constexpr int width = 8, height = 4, pitch = 11;
  std::vector<sycl::float4> in(pitch * height), out(width * height);
  for (int i = 0; i < pitch * height; ++i)
    in[i] = sycl::float4(i % pitch, i / pitch, 0, 1);
  {
    auto queue = image_queue();
    const sycl::range<2> size(width, height);
    const auto type = sycl::image_channel_type::fp32;
    sycl::image<2> source(in.data(), rgba, type, size, sycl::range<1>(pitch * sizeof in[0]));
    sycl::image<2> target(out.data(), rgba, type, size);
    queue.submit([&](sycl::handler &handler) {
      auto from = source.get_access<sycl::float4, sycl::access_mode::read>(handler);
      auto to = target.get_access<sycl::float4, sycl::access_mode::write>(handler);
      sycl::sampler linear(sycl::coordinate_normalization_mode::unnormalized,
                           sycl::addressing_mode::clamp_to_edge, sycl::filtering_mode::linear);
      handler.parallel_for(sycl::nd_range<2>(size, {1, 1}), [=](sycl::nd_item<2> item) {
        int x = item.get_global_id(0), y = item.get_global_id(1);
        to.write(sycl::int2(x, y), from.read(sycl::float2(x + 1.0f, y + 0.5f), linear));
      });
    });
  }
  std::vector<float> sums;
  for (auto pixel : out)
    sums.push_back(pixel.x() + 100 * pixel.y());
  CHECK(holds(sums, [](int i) { return std::min(i % width + 0.5f, 7.0f) + 100 * (i / width); }));
}

CASE(opencl_image_goes_between_the_host_and_two_contexts) {
  auto first = image_queue();
  sycl::queue second(sycl::context(first.get_device()), first.get_device());
  sycl::image<3> volume(rgba, sycl::image_channel_type::signed_int32, sycl::range(3, 4, 5));
  sycl::buffer<int> seen(sycl::range(60));
  auto place = [](int i) { return sycl::int4(i % 3, i / 3 % 4, i / 12, 0); };
  {
    auto pixels = volume.get_access<sycl::int4, sycl::access_mode::write>();
    for (int i = 0; i < 60; ++i)
      pixels.write(place(i), sycl::int4(0, 0, 7 * i, 0));
  }
  for (auto queue : {first, second}) {
    queue.submit([&](sycl::handler &handler) {
      auto pixels = volume.get_access<sycl::int4, sycl::access_mode::read>(handler);
      sycl::accessor out(seen, handler, sycl::write_only);
      handler.single_task([=] {
        for (int i = 0; i < 60; ++i)
          out[i] = pixels.read(place(i)).z();
      });
    });
    CHECK(holds(sycl::host_accessor(seen), [](int i) { return 7 * i; }));
    sycl::host_accessor(seen, sycl::write_only)[9] = 0;
  }
}
