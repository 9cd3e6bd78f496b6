// Goes in front of a kernel that may be run a slice at a time. Each slice launches every work-group, so that the
// kernel sees the usual numbers, and most of them return at once. One runs if it touches the box of work-items in
// the argument's first half, and not the box in its second half.
#define KLENS_SLICE , int8 klens_slice
#define KLENS_TOUCHES(box)                                                                                         \
    ((int)((get_group_id(0) + 1) * get_local_size(0)) > box.s0 && (int)(get_group_id(0) * get_local_size(0)) < box.s2 && \
     (int)((get_group_id(1) + 1) * get_local_size(1)) > box.s1 && (int)(get_group_id(1) * get_local_size(1)) < box.s3)
#define KLENS_SKIP_OTHER_SLICES \
    if (klens_slice.s0 >= 0 && (!KLENS_TOUCHES(klens_slice.lo) || KLENS_TOUCHES(klens_slice.hi))) return;
