// SYCL Graph.
#pragma once

#include "../harness.hpp"

using Graph = experimental::command_graph<experimental::graph_state::modifiable>;

inline sycl::queue graph_queue() {
  auto queue = in_order_queue();
  CHECK(queue.get_device().has(sycl::aspect::ext_oneapi_graph));
  return queue;
}

struct AddPoints {
  const Point *points;
  int *sums;
  void operator()(sycl::id<1> i) const { sums[i] += points[i].a + points[i].b + points[i].c; }
};

CASE(graphs_replay_a_recorded_queue) {
  auto queue = graph_queue();
  Usm<Point> points(queue, 1000);
  Usm<int> sums(queue, 1000);
  std::vector<int> result(1000);
  Graph graph(queue);
  graph.begin_recording(queue);
  queue.fill(points.data + 1, Point{1, 20, 300}, 998);
  queue.parallel_for(1000, AddPoints{points.data, sums.data});
  queue.copy(sums.data, result.data(), 1000);
  graph.end_recording();
  auto executable = graph.finalize();
  CHECK(holds(points.read(), [](int) { return Point{}; }));
  for (int replay = 0; replay < 5; ++replay)
    queue.ext_oneapi_graph(executable);
  queue.wait();
  CHECK(holds(result, [](int i) { return i == 0 || i == 999 ? 0 : 5 * 321; }));
}

CASE(graphs_follow_explicit_edges) {
  auto queue = graph_queue();
  Usm<Point> points(queue, 1000);
  Usm<int> sums(queue, 1000);
  Graph graph(queue);
  auto fill = [&](int first, Point value) {
    return graph.add(
        [&](sycl::handler &handler) { handler.fill(points.data + first, value, 500); });
  };
  graph.add(
      [&](sycl::handler &handler) {
        handler.parallel_for(1000, AddPoints{points.data, sums.data});
      },
      {experimental::property::node::depends_on(fill(0, {1, 2, 3}), fill(500, {4, 5, 6}))});
  sycl::queue other;
  {
    auto executable = graph.finalize();
    for (int replay = 0; replay < 4; ++replay)
      (replay % 2 ? queue : other).ext_oneapi_graph(executable);
  }
  other.wait();
  CHECK(holds(sums.read(), [](int i) { return i < 500 ? 24 : 60; }));
}

CASE(graphs_take_new_arguments_and_ranges) {
  auto queue = graph_queue();
  Usm<int> first(queue, 256), second(queue, 256);
  Graph graph(queue);
  experimental::dynamic_parameter<int *> target(graph, first.data);
  auto node = graph.add([&](sycl::handler &handler) {
    int *data = first.data;
    handler.set_arg(0, target);
    handler.parallel_for(sycl::nd_range<1>(128, 32),
                         [=](sycl::nd_item<1> at) { data[at.get_global_id(0)] += 1; });
  });
  auto executable = graph.finalize({experimental::property::graph::updatable{}});
  queue.ext_oneapi_graph(executable);
  queue.ext_oneapi_graph(executable);
  target.update(second.data);
  node.update_nd_range(sycl::nd_range<1>(192, 64));
  executable.update(node);
  for (int replay = 0; replay < 3; ++replay)
    queue.ext_oneapi_graph(executable);
  CHECK(holds(first.read(), [](int i) { return i < 128 ? 2 : 0; }));
  CHECK(holds(second.read(), [](int i) { return i < 192 ? 3 : 0; }));
}

CASE(graphs_switch_to_another_kernel) {
  auto queue = graph_queue();
  Usm<int> memory(queue, 64);
  int *data = memory.data;
  Graph graph(queue);
  auto add = [&](sycl::handler &handler) {
    handler.parallel_for(64, [=](int i) { data[i] += i; });
  };
  auto triple = [&](sycl::handler &handler) {
    handler.parallel_for(64, [=](int i) { data[i] *= 3; });
  };
  experimental::dynamic_command_group choice(graph, {add, triple});
  auto node = graph.add(choice);
  auto executable = graph.finalize({experimental::property::graph::updatable{}});
  queue.ext_oneapi_graph(executable);
  choice.set_active_index(1);
  executable.update(node);
  queue.ext_oneapi_graph(executable);
  CHECK(holds(memory.read(), [](int i) { return 3 * i; }));
}

CASE(graphs_hold_buffers_and_host_tasks) {
  auto queue = graph_queue();
  sycl::buffer<Point> points(sycl::range(300));
  Usm<int> sums(queue, 300, sycl::usm::alloc::host);
  Graph graph(queue, {experimental::property::graph::assume_buffer_outlives_graph{}});
  graph.begin_recording(queue);
  queue.submit([&](sycl::handler &handler) {
    handler.fill(sycl::accessor(points, handler, sycl::write_only), Point{1, 2, 3});
  });
  queue.submit([&](sycl::handler &handler) {
    sycl::accessor each(points, handler, sycl::read_only);
    handler.parallel_for(300, [=, data = sums.data](sycl::id<1> i) { data[i] += each[i].c; });
  });
  queue.submit([&](sycl::handler &handler) { handler.host_task([&] { sums.data[0] *= 10; }); });
  graph.end_recording();
  auto executable = graph.finalize();
  queue.ext_oneapi_graph(executable).wait();
  queue.ext_oneapi_graph(executable).wait();
  CHECK(holds(sums.read(), [](int i) { return i == 0 ? 330 : 6; }));
}

inline void check_refuses_to_record(sycl::queue &queue, sycl::queue other) {
  Usm<Point> points(queue, 4);
  Graph graph(queue);
  CHECK(thrown_by([&] { graph.begin_recording(other); }) == sycl::errc::invalid);
  graph.add([&](sycl::handler &handler) { handler.fill(points.data, Point{1, 2, 3}, 4); });
  queue.ext_oneapi_graph(graph.finalize());
  CHECK(holds(points.read(), [](int) { return Point{1, 2, 3}; }));
}

CASE(graphs_refuse_a_queue_of_another_context) {
  auto queue = graph_queue();
  check_refuses_to_record(queue, {sycl::context(queue.get_device()), queue.get_device()});
}

CASE(graphs_refuse_a_queue_of_another_device) {
  auto devices = sycl::device{}.get_platform().get_devices();
  using sycl::info::partition_property;
  if (devices.size() < 2 &&
      devices[0].get_info<sycl::info::device::partition_max_sub_devices>() > 1)
    devices = devices[0].create_sub_devices<partition_property::partition_by_counts>({1, 1});
  NEEDS(devices.size() >= 2, "two devices");
  sycl::context both({devices[0], devices[1]});
  sycl::queue queue(both, devices[0]);
  check_refuses_to_record(queue, {both, devices[1]});
}

CASE(graphs_take_empty_fills_and_copies) {
  auto queue = graph_queue();
  Usm<int> memory(queue, 2);
  Graph graph(queue);
  graph.begin_recording(queue);
  queue.fill(memory.data, 7, 1);
  queue.fill(memory.data, 8, 0);
  queue.memset(memory.data, 9, 0);
  queue.memcpy(memory.data + 1, memory.data, 0);
  graph.end_recording();
  queue.ext_oneapi_graph(graph.finalize());
  CHECK(memory.read() == std::vector<int>{7, 0});
}

// libsycl would drop the one and refuse the other, if the context claimed to have a 2D fill.
CASE(graphs_record_2d_fills) {
  auto queue = in_order_queue();
  Usm<int> rows(queue, 37 * 21);
  experimental::command_graph graph(queue.get_context(), queue.get_device());
  graph.begin_recording(queue);
  queue.ext_oneapi_fill2d(rows.data, 37, 7, 30, 21);
  queue.ext_oneapi_memset2d(rows.data, 37 * sizeof(int), 0xFF, 2 * sizeof(int), 21);
  graph.end_recording();
  queue.ext_oneapi_graph(graph.finalize());
  CHECK(holds(rows.read(), [](size_t i) { return i % 37 < 2 ? -1 : i % 37 < 30 ? 7 : 0; }));
}
