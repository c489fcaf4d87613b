// The operations of sub-groups and work-groups, over each target's barrier, vote and shuffle of a
// word. All the lanes in `lanes` make a call together, and bit 0 is the sub-group's first lane.

FN u32 spv_lane(ITEM) { return spv_local_index(k) % SUB_GROUP; }

FN u32 spv_sub_group_count(ITEM) { return (spv_group_items(k) + SUB_GROUP - 1) / SUB_GROUP; }

// The last sub-group of a work-group may be short.
FN u32 spv_lane_count(ITEM) {
  return spv_min(spv_group_items(k) - (spv_local_index(k) & ~(SUB_GROUP - 1)), SUB_GROUP);
}

FN Lanes spv_members(ITEM) { return (Lanes)-1 >> (8 * sizeof(Lanes) - spv_lane_count(k)); }

FN Lanes spv_cluster(ITEM, u32 size) { return spv_ones(size) << (spv_lane(k) & ~(size - 1)); }

FN u32 spv_last_lane(Lanes lanes) { return 8 * sizeof(Lanes) - 1 - spv_leading_zeros(lanes); }

// Scopes are SPIR-V's: 0 all devices, 1 this device, 2 the work-group and 3 the sub-group.
FN void spv_control_barrier(ITEM, u32 group, u32 scope, u32 order) {
  if (scope < 2 && order)
    spv_fence(scope, order);
  if (group <= 2)
    spv_barrier(k);
  else
    spv_sync(k, spv_members(k));
  if (scope < 2)
    spv_acquire(scope, order);
}

template <class T> FN T spv_shuffle(ITEM, Lanes lanes, T x, u32 source) {
  if constexpr (sizeof(T) == 8) {
    u64 word = spv_shuffle_word(k, lanes, *(u64 *)&x, source);
    return *(T *)&word;
  } else if constexpr (sizeof(T) == 4) {
    u32 word = spv_shuffle_word(k, lanes, *(u32 *)&x, source);
    return *(T *)&word;
  } else {
    return spv_shuffle_word(k, lanes, (u32)x, source);
  }
}

// A source outside the sub-group wraps around, and gives that lane's `beyond`.
template <class T> FN T spv_shuffle_either(ITEM, Lanes lanes, T own, T beyond, u32 source) {
  T inside = spv_shuffle(k, lanes, own, source), outside = spv_shuffle(k, lanes, beyond, source);
  return source < SUB_GROUP ? inside : outside;
}

template <class T, class F>
FN T spv_lanes_inclusive_scan(ITEM, Lanes lanes, T x, T identity, F op) {
  const u32 lane = spv_lane(k);
  if ((lanes & (lanes + 1)) == 0) {
    for (u32 step = 1; step < SUB_GROUP; step *= 2) {
      T earlier = spv_shuffle(k, lanes, x, lane - step);
      x = lane >= step ? op(earlier, x) : x;
    }
    return x;
  }
  T total = identity;
  for (Lanes rest = lanes; rest; rest &= rest - 1) {
    T other = spv_shuffle(k, lanes, x, spv_trailing_zeros(rest));
    total = spv_trailing_zeros(rest) <= lane ? op(total, other) : total;
  }
  return total;
}

// The value of the nearest earlier lane, or `first` if there is none.
template <class T> FN T spv_shift_up(ITEM, Lanes lanes, T x, T first) {
  Lanes earlier = lanes & spv_ones(spv_lane(k));
  T other = spv_shuffle(k, lanes, x, spv_last_lane(earlier));
  return earlier ? other : first;
}

template <class T, class F>
FN T spv_lanes_exclusive_scan(ITEM, Lanes lanes, T x, T identity, F op) {
  return spv_shift_up(k, lanes, spv_lanes_inclusive_scan(k, lanes, x, identity, op), identity);
}

template <class T, class F> FN T spv_lanes_reduce(ITEM, Lanes lanes, T x, T identity, F op) {
  if (lanes != (Lanes)spv_ones(SUB_GROUP)) {
    x = spv_lanes_inclusive_scan(k, lanes, x, identity, op);
    return spv_shuffle(k, lanes, x, spv_last_lane(lanes));
  }
  for (u32 step = 1; step < SUB_GROUP; step *= 2)
    x = op(x, spv_shuffle(k, lanes, x, spv_lane(k) ^ step));
  return x;
}

// A slot of the scratch memory. Row 0 has each sub-group's total, row 1 the running totals, and row
// 2 a value to broadcast. Rows 1 and 2 are written only between an operation's two barriers, and
// row 0 is read only there, so operations can follow each other with no third barrier.
template <class T> FN T &spv_slot(ITEM, u32 row, u32 index) {
  return *(T *)(spv_local(k) + SCRATCH + 8 * (row * (1024 / SUB_GROUP) + index));
}

// Fills in the running totals from each sub-group's inclusive scan.
template <class T, class F> FN void spv_group_totals(ITEM, T scanned, T identity, F op) {
  const u32 own = spv_local_index(k) / SUB_GROUP, count = spv_sub_group_count(k);
  if (spv_lane(k) == spv_lane_count(k) - 1)
    spv_slot<T>(k, 0, own) = scanned;
  spv_barrier(k);
  // If there are several sub-groups, the first has all its lanes.
  for (u32 start = 0; own == 0 && start < count; start += SUB_GROUP) {
    const u32 index = start + spv_lane(k);
    T total = index < count ? spv_slot<T>(k, 0, index) : identity;
    total = spv_lanes_inclusive_scan(k, spv_members(k), total, identity, op);
    if (index < count)
      spv_slot<T>(k, 1, index) = start ? op(spv_slot<T>(k, 1, start - 1), total) : total;
    if constexpr (SUB_GROUP * SUB_GROUP >= 1024)
      break;
    spv_sync(k, spv_members(k));
  }
  spv_barrier(k);
}

template <class T, class F> FN T spv_group_reduce(ITEM, T x, T identity, F op) {
  spv_group_totals(k, spv_lanes_inclusive_scan(k, spv_members(k), x, identity, op), identity, op);
  return spv_slot<T>(k, 1, spv_sub_group_count(k) - 1);
}

template <class T, class F> FN T spv_group_inclusive_scan(ITEM, T x, T identity, F op) {
  const u32 own = spv_local_index(k) / SUB_GROUP;
  x = spv_lanes_inclusive_scan(k, spv_members(k), x, identity, op);
  spv_group_totals(k, x, identity, op);
  return own ? op(spv_slot<T>(k, 1, own - 1), x) : x;
}

template <class T, class F> FN T spv_group_exclusive_scan(ITEM, T x, T identity, F op) {
  const u32 own = spv_local_index(k) / SUB_GROUP;
  x = spv_group_inclusive_scan(k, x, identity, op);
  return spv_shift_up(k, spv_members(k), x, own ? spv_slot<T>(k, 1, own - 1) : identity);
}

FN bool spv_group_any(ITEM, bool x) {
  x = spv_ballot(k, spv_members(k), x);
  spv_group_totals(k, x, false, [](bool a, bool b) { return a || b; });
  return spv_slot<bool>(k, 1, spv_sub_group_count(k) - 1);
}

template <class T> FN T spv_group_broadcast(ITEM, T x, bool is_source) {
  spv_barrier(k);
  if (is_source)
    spv_slot<T>(k, 2, 0) = x;
  spv_barrier(k);
  return spv_slot<T>(k, 2, 0);
}

template <class T>
FN void spv_group_copy(ITEM, bool is_work_group, ptr to, ptr from, u64 count, u64 to_stride,
                       u64 from_stride) {
  const u32 step = is_work_group ? spv_group_items(k) : spv_lane_count(k);
  for (u64 i = is_work_group ? spv_local_index(k) : spv_lane(k); i < count; i += step)
    ((T *)to)[i * to_stride] = ((T *)from)[i * from_stride];
}
