// Halo exchange with MPI, one device for each rank.
//
// A periodic grid is cut into strips of columns. Each step gives a strip's edge columns to the
// neighbours. A neighbour on the same machine has its memory opened through IPC, and one 2D copy
// writes its halo. For any other, the column is packed, sent and unpacked. Then the even rows move
// one cell right and the odd rows one cell left, which needs both halos and no kernel, so this runs
// on every backend. Rank 0 prints the grid, which is the same for any number of ranks.
//
//     mpicxx halo_mpi.cpp $(pkg-config --cflags --libs urchin) -o halo_mpi && mpiexec -n 4
//     ./halo_mpi
#include <cstdlib>
#include <iostream>
#include <mpi.h>
#include <numeric>
#include <utility>

#include "device.hpp"

using Cell = int;
constexpr std::size_t columns = 24, rows = 6, steps = 17;

// Rows that start `pitch` cells apart.
struct View {
  Cell *first;
  std::size_t pitch;
};

void copy(const Device &on, View to, View from, std::size_t width, std::size_t height) {
  on.check(urEnqueueUSMMemcpy2D(on.queue, false, to.first, to.pitch * sizeof(Cell), from.first,
                                from.pitch * sizeof(Cell), width * sizeof(Cell), height, 0, nullptr,
                                nullptr));
}

struct Neighbour {
  int rank;
  // Its strips in this process, or null if they are out of reach.
  Cell *strips;
};

// Gives the handle of `strips` to the rank `to`, and opens that of the rank `from` if it can. The
// open fails for a rank on another machine, and then the halo goes through MPI.
Neighbour connect(const Device &on, Cell *strips, int to, int from) {
  ur_bool_t has_ipc = false;
  on.check(urDeviceGetInfo(on.device, UR_DEVICE_INFO_IPC_MEMORY_SUPPORT_EXP, sizeof has_ipc,
                           &has_ipc, nullptr));
  void *ours = nullptr, *opened = nullptr;
  std::size_t size = 0;
  if (has_ipc) {
    on.check(urIPCGetMemHandleExp(on.context, strips, &ours, &size));
  }
  char theirs[256];
  MPI_Status status;
  int received;
  MPI_Sendrecv(ours, size, MPI_BYTE, to, 0, theirs, sizeof theirs, MPI_BYTE, from, 0,
               MPI_COMM_WORLD, &status);
  MPI_Get_count(&status, MPI_BYTE, &received);
  if (has_ipc) {
    on.check(urIPCPutMemHandleExp(on.context, ours));
    urIPCOpenMemHandleExp(on.context, on.device, theirs, received, &opened);
  }
  return {from, static_cast<Cell *>(opened)};
}

// Puts the column `edge` into the neighbour's column at the offset `halo`, and gets this rank's
// from the rank `from`. An empty message says that the halo is already written.
void exchange(const Device &on, Cell *strips, View edge, Neighbour to, std::size_t halo, int from) {
  Cell packed[rows], arrived[rows];
  copy(on, to.strips ? View{to.strips + halo, edge.pitch} : View{packed, 1}, edge, 1, rows);
  on.check(urQueueFinish(on.queue));
  MPI_Status status;
  int received;
  MPI_Sendrecv(packed, to.strips ? 0 : rows, MPI_INT, to.rank, 0, arrived, rows, MPI_INT, from, 0,
               MPI_COMM_WORLD, &status);
  MPI_Get_count(&status, MPI_INT, &received);
  if (received > 0) {
    copy(on, {strips + halo, edge.pitch}, {arrived, 1}, 1, rows);
    on.check(urQueueFinish(on.queue));
  }
}

// The rank's place among those on its machine, which share that machine's devices.
int local_rank() {
  MPI_Comm machine;
  int rank;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &rank);
  MPI_Comm_free(&machine);
  return rank;
}

void run(int rank, int ranks) {
  if (columns % ranks != 0) {
    throw std::runtime_error("the number of ranks must divide " + std::to_string(columns));
  }
  const std::size_t width = columns / ranks, pitch = width + 2;
  const int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
  std::vector<Cell> grid(rows * columns), strip(rows * width);
  std::iota(grid.begin(), grid.end(), 0);

  const Device on(local_rank());
  Cell *strips = on.allocate<Cell>(2 * rows * pitch), *now = strips, *next = strips + rows * pitch;
  const Neighbour neighbours[] = {connect(on, strips, right, left),
                                  connect(on, strips, left, right)};
  copy(on, {now + 1, pitch}, {&grid[rank * width], columns}, width, rows);
  for (std::size_t step = 0; step < steps; step++) {
    exchange(on, strips, {now + width, pitch}, neighbours[1], now - strips, left);
    exchange(on, strips, {now + 1, pitch}, neighbours[0], now - strips + width + 1, right);
    copy(on, {next + 1, 2 * pitch}, {now, 2 * pitch}, width, rows / 2);
    copy(on, {next + pitch + 1, 2 * pitch}, {now + pitch + 2, 2 * pitch}, width, rows / 2);
    std::swap(now, next);
  }
  copy(on, {strip.data(), width}, {now + 1, pitch}, width, rows);
  on.check(urQueueFinish(on.queue));

  int opened = 0, all_opened = 0;
  for (const Neighbour &neighbour : neighbours) {
    if (neighbour.strips) {
      on.check(urIPCCloseMemHandleExp(on.context, neighbour.strips));
      opened++;
    }
  }
  // No rank ends before its neighbours have closed its memory.
  MPI_Allreduce(&opened, &all_opened, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) {
    std::cerr << all_opened << " of " << 2 * ranks << " halos went through IPC\n";
  }

  for (std::size_t row = 0; row < rows; row++) {
    MPI_Gather(&strip[row * width], width, MPI_INT, &grid[row * columns], width, MPI_INT, 0,
               MPI_COMM_WORLD);
  }
  for (std::size_t at = 0; rank == 0 && at < grid.size(); at++) {
    std::cout << grid[at] << (at % columns == columns - 1 ? "\n" : " ");
  }
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    run(rank, ranks);
  } catch (const std::exception &error) {
    std::cerr << error.what() << "\n";
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  MPI_Finalize();
}
