// Runs work-groups on the calling thread. The translator defines STACK, the bytes for each fiber.
//
// A kernel whose work-items never wait for each other is a plain loop. In any other, each work-item
// is a fiber that runs until it must wait, and the last to arrive makes the others ready again.

// Calls `run` for each of the groups, until it returns false.
template <class Run>
__attribute__((noinline)) static bool spv_each_group(Item k, u64 first, u64 count, Run run) {
  k.group_id[0] = first % k.groups[0];
  k.group_id[1] = first / k.groups[0] % k.groups[1];
  k.group_id[2] = first / k.groups[0] / k.groups[1];
  for (; count; count--) {
    if (!run(k))
      return false;
    if (++k.group_id[0] == k.groups[0]) {
      k.group_id[0] = 0;
      if (++k.group_id[1] == k.groups[1])
        k.group_id[1] = 0, k.group_id[2]++;
    }
  }
  return true;
}

// Gives the entry's status. Kernels round to nearest and keep subnormals, whatever the thread does:
// a program built with icpx flushes them to zero.
template <bool CanFail, class Run>
FN int spv_run(const Launch *launch, u64 first, u64 count, ptr local, Run run) {
  void *escape[5];
  Item k = {*launch, {}, {}, local, (ptr)__builtin_frame_address(0), escape, nullptr};
  volatile bool is_done = false;
#ifdef __x86_64__
  volatile u32 control = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(0x1f80);
#endif
  if constexpr (!CanFail)
    is_done = spv_each_group(k, first, count, run);
  else if (!__builtin_setjmp(escape))
    is_done = spv_each_group(k, first, count, run);
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(control);
#endif
  return !is_done;
}

template <bool CanFail, class Body>
FN int spv_run_loop(const Launch *launch, u64 first, u64 count, ptr local, ptr, Body body) {
  return spv_run<CanFail>(launch, first, count, local, [=](Item k) {
    // A copy that no store of the kernel's can reach, so that its arguments stay in registers.
    const Body own = body;
    auto end = [&](u32 axis) {
      u64 size = spv_group_size(k, axis);
      return spv_min(size, k.global[axis] - k.group_id[axis] * size);
    };
    const u64 columns = end(0), rows = end(1), planes = end(2);
    for (u64 z = 0; z < planes; z++)
      for (u64 y = 0; y < rows; y++)
        for (u64 x = 0; x < columns; x++) {
          k.local_id[0] = x, k.local_id[1] = y, k.local_id[2] = z;
          own(k);
        }
    return true;
  });
}

// The fibers of one work-group, by local index.
struct spv_team {
  static constexpr u32 most = 1024, vote = ~0u;
  const Item *group;
  const void *body;
  ptr stacks;
  // The stack pointers of the caller, and of each fiber that is not running.
  void *caller, *suspended[most];
  u32 running, unfinished;
  // The last one runs next, so a sub-group goes on to its next barrier while it is in the cache.
  u32 ready[most], ready_count;
  u32 at_barrier[most], barrier_count;
  // By sub-group: the lanes that wait for other lanes, and those that have finished.
  Lanes waiting[most / SUB_GROUP], finished[most / SUB_GROUP];
  // What a fiber waits with: its lanes, its value, and the lane that it reads or else `vote`.
  struct {
    Lanes lanes;
    u32 source;
    u64 value, result;
  } meeting[most];
};

// Saves the registers that a call preserves, and resumes another stack. A new fiber starts with
// `team` as its argument.
extern "C" __attribute__((visibility("hidden"))) void spv_switch(void *team, void **from, void *to);
#ifndef __x86_64__
#error "on the host, barriers and group operations need an x86-64 processor"
#endif
asm(".pushsection .text\n"
    "spv_switch:\n"
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rsi); mov %rdx, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
    "ret\n"
    ".popsection");

// Runs the next ready fiber, or else the caller.
FN void spv_suspend(spv_team *team, void **from) {
  if (team->ready_count == 0)
    return spv_switch(team, from, team->caller);
  team->running = team->ready[--team->ready_count];
  spv_switch(team, from, team->suspended[team->running]);
}

FN void spv_open_barrier(spv_team *team) {
  while (team->barrier_count)
    team->ready[team->ready_count++] = team->at_barrier[--team->barrier_count];
}

__attribute__((noinline)) static void spv_barrier(ITEM) {
  auto *team = (spv_team *)k.team;
  if (team->barrier_count + 1 == team->unfinished)
    return spv_open_barrier(team);
  team->at_barrier[team->barrier_count++] = team->running;
  spv_suspend(team, &team->suspended[team->running]);
}

// If all of `lanes` have arrived or finished, gives each its result and makes it ready.
FN bool spv_end_meeting(spv_team *team, u32 sub_group, Lanes lanes) {
  if (lanes & ~(team->waiting[sub_group] | team->finished[sub_group]))
    return false;
  lanes &= team->waiting[sub_group];
  team->waiting[sub_group] &= ~lanes;
  const u32 first = sub_group * SUB_GROUP;
  auto *meeting = team->meeting + first;
  Lanes votes = 0;
  for (u32 lane = 0; lane < SUB_GROUP; lane++)
    votes |= (Lanes)(lanes >> lane & meeting[lane].value & 1) << lane;
  for (u32 lane = SUB_GROUP; lane--;) {
    if (!(lanes >> lane & 1))
      continue;
    u32 source = meeting[lane].source;
    meeting[lane].result = source == team->vote ? votes : meeting[source].value;
    if (first + lane != team->running)
      team->ready[team->ready_count++] = first + lane;
  }
  return true;
}

__attribute__((noinline)) static u64 spv_meet(ITEM, Lanes lanes, u64 value, u32 source) {
  auto *team = (spv_team *)k.team;
  const u32 own = team->running;
  team->meeting[own] = {lanes, source, value, 0};
  team->waiting[own / SUB_GROUP] |= (Lanes)1 << own % SUB_GROUP;
  if (!spv_end_meeting(team, own / SUB_GROUP, lanes))
    spv_suspend(team, &team->suspended[own]);
  return team->meeting[own].result;
}

FN void spv_sync(ITEM, Lanes lanes) { spv_meet(k, lanes, 0, 0); }

FN Lanes spv_ballot(ITEM, Lanes lanes, bool x) { return spv_meet(k, lanes, x, spv_team::vote); }

template <class T> FN T spv_shuffle_word(ITEM, Lanes lanes, T x, u32 source) {
  return spv_meet(k, lanes, x, source % SUB_GROUP);
}

// A fiber's whole life. As on a GPU, nobody waits for a work-item that has finished.
template <class Body> static void spv_fiber(spv_team *team) {
  const u32 own = team->running, sub_group = own / SUB_GROUP;
  Item k = *team->group;
  const u32 row = own / spv_group_size(k, 0);
  k.local_id[0] = own % spv_group_size(k, 0);
  k.local_id[1] = row % spv_group_size(k, 1);
  k.local_id[2] = row / spv_group_size(k, 1);
  k.stack_top = team->stacks + (own + 1) * STACK;
  k.team = team;
  (*(const Body *)team->body)(k);
  team->finished[sub_group] |= (Lanes)1 << own % SUB_GROUP;
  for (u32 lane = 0; lane < SUB_GROUP && team->waiting[sub_group]; lane++)
    if (team->waiting[sub_group] >> lane & 1)
      spv_end_meeting(team, sub_group, team->meeting[sub_group * SUB_GROUP + lane].lanes);
  if (--team->unfinished == team->barrier_count)
    spv_open_barrier(team);
  spv_suspend(team, &team->suspended[own]);
}

// Fails if the fibers of a group are left waiting for each other.
template <bool CanFail, class Body>
FN int spv_run_fibers(const Launch *launch, u64 first, u64 count, ptr local, ptr stacks,
                      Body body) {
  return spv_run<CanFail>(launch, first, count, local, [&](const Item &group) {
    const u32 items = spv_group_items(group);
    spv_team team;
    team.group = &group, team.body = &body, team.stacks = stacks;
    team.unfinished = team.ready_count = items, team.barrier_count = 0;
    for (u32 index = 0; index < items; index++) {
      // Six saved registers, where to start, and a return address that is never used.
      void **frame = (void **)(stacks + (index + 1) * STACK) - 8;
      frame[6] = (void *)spv_fiber<Body>, frame[7] = nullptr;
      team.suspended[index] = frame;
      team.ready[index] = items - 1 - index;
      team.waiting[index / SUB_GROUP] = team.finished[index / SUB_GROUP] = 0;
    }
    spv_suspend(&team, &team.caller);
    return team.unfinished == 0;
  });
}
