// Goes in front of a kernel that may be run a slice at a time. Each slice launches every work-group, so that the
// kernel sees the usual numbers, and most of them return at once. One runs if it touches the box of work-items in
// the argument's first half, and not the box in its second half.
#define KLENS_SLICE , int8 klens_slice
// PoCL 7 loses a kernel's bounds checks after a return that it knows the whole group to take, so that is hidden from it,
// and the test is a single branch.
#if defined(POCL_DEVICE_ADDRESS_BITS) && __clang_major__ > 15
#define KLENS_GROUP_START(axis) (int)(get_global_id(axis) / get_local_size(axis) * get_local_size(axis))
#else
#define KLENS_GROUP_START(axis) (int)(get_group_id(axis) * get_local_size(axis))
#endif
#define KLENS_TOUCHES(box)                                                                         \
    ((KLENS_GROUP_START(0) + (int)get_local_size(0) > box.s0) & (KLENS_GROUP_START(0) < box.s2) & \
     (KLENS_GROUP_START(1) + (int)get_local_size(1) > box.s1) & (KLENS_GROUP_START(1) < box.s3))
#define KLENS_SKIP_OTHER_SLICES \
    if ((klens_slice.s0 >= 0) & ((KLENS_TOUCHES(klens_slice.lo) == 0) | KLENS_TOUCHES(klens_slice.hi))) return;
