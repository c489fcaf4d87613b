// Buffers and accessors.
#pragma once

#include "../harness.hpp"

CASE(buffers_order_kernels_and_write_back) {
  std::vector<int> input(5000), output(5000);
  std::iota(input.begin(), input.end(), 0);
  {
    sycl::queue queue;
    sycl::buffer<int> in(input), out(output), middle(5000);
    auto add = [&](sycl::buffer<int> &from, sycl::buffer<int> &to, int amount) {
      queue.submit([&](sycl::handler &handler) {
        sycl::accessor source(from, handler, sycl::read_only);
        sycl::accessor target(to, handler, sycl::write_only, sycl::no_init);
        handler.parallel_for(5000, [=](sycl::id<1> i) { target[i] = source[i] + amount; });
      });
    };
    add(in, middle, 1);
    sycl::host_accessor{middle}[7] = -10;
    add(middle, out, 10);
  }
  CHECK(holds(output, [](int i) { return i == 7 ? 0 : i + 11; }));
}

CASE(buffers_fill_part_of_a_sub_buffer) {
  std::vector<Point> points(1024);
  {
    sycl::queue queue;
    sycl::buffer<Point> whole(points);
    sycl::buffer<Point> part(whole, 256, 512);
    queue.submit([&](sycl::handler &handler) {
      handler.fill(sycl::accessor(part, handler, sycl::range(100), sycl::id(3)), Point{1, 2, 3});
    });
  }
  CHECK(holds(points, [](size_t i) { return i >= 259 && i < 359 ? Point{1, 2, 3} : Point{}; }));
}

CASE(buffers_copy_rectangles) {
  std::vector<int> numbers(6 * 20 * 30), box(2 * 5 * 7);
  std::iota(numbers.begin(), numbers.end(), 0);
  sycl::queue queue;
  sycl::buffer<int, 3> from(numbers.data(), {6, 20, 30}), to(sycl::range(4, 9, 11));
  const sycl::range extent(2, 5, 7);
  queue.submit([&](sycl::handler &handler) {
    handler.copy(sycl::accessor(from, handler, extent, sycl::id(3, 4, 5), sycl::read_only),
                 sycl::accessor(to, handler, extent, sycl::id(1, 2, 3), sycl::write_only));
  });
  queue.submit([&](sycl::handler &handler) {
    handler.copy(sycl::accessor(to, handler, extent, sycl::id(1, 2, 3), sycl::read_only),
                 box.data());
  });
  queue.wait();
  CHECK(holds(box, [](int i) { return (3 + i / 35) * 600 + (4 + i / 7 % 5) * 30 + 5 + i % 7; }));
}

CASE(buffers_move_between_contexts) {
  sycl::device device;
  sycl::buffer<int> counts(sycl::range(300));
  std::fill_n(sycl::host_accessor(counts).begin(), 300, 0);
  for (int round = 0; round < 3; ++round) {
    sycl::queue(sycl::context(device), device).submit([&](sycl::handler &handler) {
      sycl::accessor each(counts, handler);
      handler.parallel_for(300, [=](sycl::id<1> i) { each[i] += i; });
    });
  }
  CHECK(holds(sycl::host_accessor(counts), [](int i) { return 3 * i; }));
}

// libsycl gives such a sub-buffer 8 elements, and then works on the 8 that follow them.
CASE(buffers_reach_an_accessors_offset_in_a_sub_buffer_from_two_devices) {
  const auto devices = sycl::device{}.get_platform().get_devices();
  const sycl::context context(devices);
  sycl::queue first(context, devices.front()), last(context, devices.back());
  sycl::buffer<int> whole(sycl::range(1024)), part(whole, 256, 64);
  auto on_all = [&](auto action) {
    first.submit([&](sycl::handler &handler) { action(handler, sycl::accessor(whole, handler)); });
  };
  auto on_part = [&](auto action) {
    last.submit([&](sycl::handler &handler) {
      action(handler, sycl::accessor(part, handler, sycl::range(8), sycl::id(8)));
    });
  };
  std::vector<int> all(1024), eight(8);
  on_all([](sycl::handler &handler, auto values) { handler.fill(values, 5); });
  on_part([](sycl::handler &handler, auto values) {
    handler.parallel_for(8, [=](sycl::id<1> i) { values[i] += 1; });
  });
  on_part([&](sycl::handler &handler, auto values) { handler.copy(values, eight.data()); });
  on_all([&](sycl::handler &handler, auto values) { handler.copy(values, all.data()); });
  first.wait_and_throw();
  last.wait_and_throw();
  CHECK(holds(eight, [](size_t) { return 6; }));
  CHECK(holds(all, [](size_t i) { return i >= 264 && i < 272 ? 6 : 5; }));
}
