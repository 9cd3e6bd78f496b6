// What an instrumented kernel calls; see reader/instrument/. In front of this go KDB_LANES, and one of KDB_TRACE, KDB_FAULTS,
// KDB_BARRIERS, KDB_WATCH, KDB_COUNT and KDB_BRANCHES. debugger/device_protocol.hpp has the host's side of the structs and constants.
#define KDB_INLINE static inline __attribute__((always_inline))
#define KDB_RARE static __attribute__((noinline))
#define klens_watched (void)  // Where a watch stands in a function beside its copy.

#define KDB_DEPTH 4  // Of loops that write pixels.

typedef struct {
    uint scratch[64];                  // Takes the accesses that would stray in global memory.
    ulong offset, pitch, plane;        // Of the picture that is looked at, if it lies in a buffer.
    uint step, width, height;
    uint block[2];                     // The pixels across and down a work-item that has lanes.
uint by_item;                      // There is no such picture, so each work-item is a pixel.
    uint traced;                       // The work-item that logs.
    int pixel[2];                      // That it is traced for.
    uint path[KDB_DEPTH], keeps_to_path;  // The turns of loops in which it writes that, and whether to log only those.
uint logged, log_bytes, log_is_full;
    uint turn_limit, has_spun;
    uint forgives_alignment;
    uint first_item[3], items[3];      // Where this run starts in the whole launch, and that launch's size.
    uint words_a_group;                // For marks of local memory, or counts of arrivals.
    uint arguments;
    uint table[1];                     // For each argument, 4 words of its span; then for each site, the first faulty work-item.
} kdb_Control;

#define KDB_BUFFERS global kdb_Control *kdb_control, global uchar *kdb_log, global uint *kdb_map

enum {
    KDB_STEP, KDB_VALUE, KDB_STORED, KDB_POINTER, KDB_OPERAND, KDB_READ_PIXELS, KDB_READ_LANES, KDB_READ_BYTES, KDB_WROTE_PIXELS,
    KDB_OUTSIDE_ARRAY, KDB_OUTSIDE_IMAGE, KDB_SPUN, KDB_MISALIGNED, KDB_UNWRITTEN, KDB_BAD_SAMPLER, KDB_BORN, KDB_UNDEFINED
};
enum { KDB_READS = 1, KDB_WRITES = 2, KDB_PARTLY = 4 };

// The start, the bytes, the array's number from 1 with these flags, and where its marks begin. A sampler has its mode for bytes.
typedef ulong4 kdb_Span;
enum { KDB_NUMBER = 0xffff, KDB_GLOBAL = 1 << 16, KDB_LOCAL = 1 << 17, KDB_PICTURE = 1 << 18, KDB_TARGET = 1 << 19 };
#define KDB_UNKNOWN (kdb_Span)(0, ULONG_MAX, 0, 0)
#define KDB_SAMPLER(mode) (kdb_Span)(0, mode, 0, 0)
enum { KDB_NORMALIZED = 1, KDB_ADDRESSING = 14, KDB_REPEAT = 6, KDB_LINEAR = 0x20 };  // As clang has them.
#define KDB_COLUMNS (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

#if KDB_LANES == 1
typedef float kdb_Lane;
#else
typedef float16 kdb_Lane;
#endif
#define KDB_PICTURES (KDB_WATCH || KDB_COUNT || KDB_BRANCHES)
#define KDB_COUNTERS 16

typedef struct {
    global kdb_Control* control;
    global uchar* log;
    global uint* map;
    uint first_item[3];
    uint item, group, turns, turns_allowed, waiting_turns, strays;
    bool traced, spoiled, blamed, unsure, has_nan;
    uint depth, pixel_turns, path[KDB_TRACE ? KDB_DEPTH : 1];
uint choices, not_finite, not_numbers;  // The last two have a bit for each component of the operands in hand.
#if KDB_PICTURES
    bool has_value;
    int4 awaiting;  // The pixels that were written before there was a value: x, y, and how many.
    uint hash, counts[KDB_COUNT ? KDB_COUNTERS : 1];
    kdb_Lane value[4];
#endif
} kdb_State;

KDB_INLINE size_t kdb_global_id(kdb_State* s, uint axis) { return get_global_id(axis) + (axis < 3 ? s->first_item[axis] : 0); }
KDB_INLINE size_t kdb_group_id(kdb_State* s, uint axis) { return get_group_id(axis) + (axis < 3 ? s->first_item[axis] / (uint)get_local_size(axis) : 0); }
KDB_INLINE size_t kdb_global_size(kdb_State* s, uint axis) { return axis < 3 ? s->control->items[axis] : 1; }
KDB_INLINE size_t kdb_num_groups(kdb_State* s, uint axis) { return ((uint)kdb_global_size(s, axis) - 1) / (uint)get_local_size(axis) + 1; }

// The log.

KDB_RARE void kdb_append(kdb_State* s, uint site, uint event, const uchar* data, uint bytes) {
    global kdb_Control* control = s->control;
    const uint room = 8 + (bytes + 7) / 8 * 8;
    if (control->logged + room > control->log_bytes) {
        control->log_is_full = true, s->traced = false;
        return;
    }
    global uchar* at = s->log + control->logged;
    *(global uint2*)at = (uint2)(site, event | bytes << 8);
    for (uint i = 0; i < bytes; ++i) at[8 + i] = data[i];
    control->logged += room;
}
#define kdb_bytes(s, site, event, data, bytes) ((s)->traced ? kdb_append(s, site, event, (const uchar*)(data), bytes) : (void)0)

KDB_RARE void kdb_note(kdb_State* s, uint site, uint event, long a, long b, long c, long d, long e) {
    const long details[5] = {a, b, c, d, e};
    kdb_bytes(s, site, event, details, sizeof details);
}

KDB_RARE void kdb_fault(kdb_State* s, uint site, uint event, long a, long b, long c, long d, long e) {
    if (s->spoiled && event != KDB_SPUN) return;
    volatile global uint* first = s->control->table + 4 * s->control->arguments + site;
    if (s->item < *first) atomic_min(first, s->item);
    kdb_note(s, site, event, a, b, c, d, e);
}

KDB_INLINE void kdb_step(kdb_State* s, uint site) { kdb_bytes(s, site, KDB_STEP, 0, 0); }
KDB_INLINE void kdb_pointer(kdb_State* s, uint site, size_t at, kdb_Span span) {
    if (s->traced) kdb_note(s, site, KDB_POINTER, span.z & KDB_NUMBER, at - span.x, 0, 0, 0);
}

#define KDB_FOR_VALUES(T)                                        \
    KDB_RARE void kdb_log_##T(kdb_State* s, uint site, T v) {    \
        kdb_append(s, site, KDB_VALUE, (uchar*)&v, sizeof v);    \
    }                                                            \
    KDB_INLINE T kdb_value_##T(kdb_State* s, uint site, T v) {   \
        if (s->traced) kdb_log_##T(s, site, v);                  \
        return v;                                                \
    }

// Pixels. Each gets the value that the work-item has when it writes it; or if there is none yet, the next.

KDB_RARE void kdb_paint(kdb_State* s, int x, int y, int count) {
    global kdb_Control* control = s->control;
    for (int i = 0; i < count && (uint)(x + i) < control->width && (uint)y < control->height; ++i) {
        const size_t pixel = (size_t)y * control->width + x + i;
#if KDB_WATCH
        for (int c = 0; c < 4; ++c) ((global float*)s->map)[4 * pixel + c] = ((float*)&s->value[c])[i % KDB_LANES];
#elif KDB_COUNT
        uint most = 0;
        for (int c = 0; c < KDB_COUNTERS; ++c) most = max(most, s->counts[c]);
        s->map[pixel] = most + 1;
#elif KDB_BRANCHES
        s->map[pixel] = s->hash | 1;
#elif KDB_TRACE
        s->map[pixel] = s->item + 1;
#endif
    }
}

#if KDB_TRACE
KDB_RARE void kdb_note_write(kdb_State* s, uint site, int x, int y, int count) {
    global kdb_Control* control = s->control;
    kdb_note(s, site, KDB_WROTE_PIXELS, x, y, count, 0, 0);
    if (control->keeps_to_path || y != control->pixel[1] || (uint)(control->pixel[0] - x) >= count) return;
    for (uint i = 0; i < KDB_DEPTH; ++i) control->path[i] = i < s->depth ? s->path[i] : 0;
}

// A turn begins, or the last ends, of a loop that lies inside `depth` others.
KDB_RARE void kdb_change_turn(kdb_State* s, uint site, uint depth, bool begins) {
    global const kdb_Control* control = s->control;
    if (begins && depth < KDB_DEPTH) s->path[depth] = ++s->pixel_turns;
    s->depth = depth + begins;
    const uint level = min(s->depth, (uint)KDB_DEPTH) - 1;
    s->traced = !control->log_is_full && (!control->keeps_to_path || s->depth == 0 || s->path[level] == control->path[level]);
    kdb_step(s, site);
}
#define kdb_pixel_turn(s, ...) ((s)->item == (s)->control->traced ? kdb_change_turn(s, __VA_ARGS__) : (void)0)
#endif

KDB_INLINE void kdb_wrote(kdb_State* s, uint site, int x, int y, int count) {
#if KDB_PICTURES
    if (s->has_value || !KDB_WATCH) kdb_paint(s, x, y, count);
    s->awaiting = (int4)(x, y, s->has_value ? 0 : count, 0);
#elif KDB_TRACE
    kdb_paint(s, x, y, count);
    if (s->item == s->control->traced) kdb_note_write(s, site, x, y, count);
#endif
}

#if KDB_PICTURES
KDB_INLINE void kdb_got_value(kdb_State* s) {
    s->has_value = true;
    if (s->awaiting.z != 0) kdb_paint(s, s->awaiting.x, s->awaiting.y, s->awaiting.z);
}
KDB_INLINE void kdb_watch(kdb_State* s, kdb_Lane r, kdb_Lane g, kdb_Lane b, kdb_Lane a) {
    s->value[0] = r, s->value[1] = g, s->value[2] = b, s->value[3] = a;
    kdb_got_value(s);
}
KDB_INLINE void kdb_count(kdb_State* s, uint counter) {
    if (counter < KDB_COUNTERS) ++s->counts[counter];
    kdb_got_value(s);
}
KDB_INLINE long kdb_branch(kdb_State* s, long taken) {
    s->hash = (rotate(s->hash, 5u) ^ ((uint)taken + 1)) * 0x9e3779b2u;
    kdb_got_value(s);
    return taken;
}
KDB_INLINE void kdb_next_pixel(kdb_State* s, uint hash) {
    if (s->control->by_item) return;
    s->has_value = false, s->awaiting = 0, s->hash = hash;
    for (int c = 0; KDB_COUNT && c < KDB_COUNTERS; ++c) s->counts[c] = 0;
}
#endif

KDB_INLINE void kdb_begin(kdb_State* s, KDB_BUFFERS) {
    s->control = kdb_control, s->log = kdb_log, s->map = kdb_map;
    s->first_item[0] = kdb_control->first_item[0], s->first_item[1] = kdb_control->first_item[1], s->first_item[2] = kdb_control->first_item[2];
#define KDB_AXIS(a) (uint)(kdb_global_id(s, a) - get_global_offset(a))
    s->item = (KDB_AXIS(2) * kdb_control->items[1] + KDB_AXIS(1)) * kdb_control->items[0] + KDB_AXIS(0);
    s->group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
    s->traced = s->item == kdb_control->traced;
    s->turns = s->waiting_turns = s->strays = s->choices = s->not_finite = s->not_numbers = 0;
    s->spoiled = s->blamed = s->unsure = s->has_nan = false;
    s->turns_allowed = s->depth = s->pixel_turns = 0;
#if KDB_PICTURES
    s->has_value = false, s->awaiting = 0, s->hash = 0;
    for (int c = 0; KDB_COUNT && c < KDB_COUNTERS; ++c) s->counts[c] = 0;
    if (kdb_control->by_item) kdb_wrote(s, 0, s->item % kdb_control->width, s->item / kdb_control->width, 1);
#endif
}
#define KDB_BEGIN                        \
    kdb_State kdb_state;                 \
    kdb_State* const kdb = &kdb_state;   \
    kdb_begin(kdb, kdb_control, kdb_log, kdb_map)

// Loops. Once a work-item has used up its turns it leaves every loop. The innermost that has had half of them is to blame.

KDB_RARE bool kdb_give_up(kdb_State* s, uint site, uint turns, uint limit) {
    if (turns >= limit / 2 && !s->blamed) {
        s->blamed = true, s->control->has_spun = true;
        kdb_fault(s, site, KDB_SPUN, turns, 0, 0, 0, 0);
    }
    s->spoiled = true;
    return false;
}

// When one work-item has spun, the others need not.
KDB_RARE bool kdb_ask_for_turns(kdb_State* s, uint site, uint start) {
    const bool is_called_off = s->item != s->control->traced && *(volatile global uint*)&s->control->has_spun;
    if (s->spoiled || is_called_off || s->turns >= s->control->turn_limit) return kdb_give_up(s, site, s->turns - start, is_called_off ? UINT_MAX : s->control->turn_limit);
    s->turns_allowed = s->turns + 4096;
    return true;
}

KDB_INLINE bool kdb_turn(kdb_State* s, uint site, uint start) { return ++s->turns <= s->turns_allowed || kdb_ask_for_turns(s, site, start); }

// A whole work-group must leave a loop with a barrier at once.
KDB_INLINE bool kdb_waiting_turn(kdb_State* s, uint site, uint start) {
    const uint limit = s->control->turn_limit / 64;
    const bool goes_on = ++s->waiting_turns <= limit;
    if (!goes_on) kdb_give_up(s, site, s->waiting_turns - start, limit);
    return goes_on;
}

// The top bit says that the count cannot be trusted.
KDB_INLINE void kdb_arrive(kdb_State* s, uint barrier) {
    volatile global uint* count = s->map + (size_t)s->group * s->control->words_a_group + barrier;
    atomic_inc(count);
    if (s->unsure) atomic_or(count, 1u << 31);
}

// Memory.

KDB_INLINE kdb_Span kdb_object(size_t start, size_t bytes, uint number, uint marks) { return (kdb_Span)(start, bytes, number, marks); }
KDB_INLINE kdb_Span kdb_if_global(kdb_Span span) { return span.z & KDB_GLOBAL ? span : KDB_UNKNOWN; }
KDB_INLINE kdb_Span kdb_argument(kdb_State* s, uint index, size_t start) {
    global const uint* words = s->control->table + 4 * index;
    return (kdb_Span)(start, (ulong)words[1] << 32 | words[0], s->traced ? words[2] : words[2] & ~KDB_PICTURE, words[3]);
}

// A bit for each byte of a work-group's local memory says whether it has been written.
KDB_RARE void kdb_reach_local(kdb_State* s, uint site, kdb_Span span, uint offset, uint bytes, uint how) {
    volatile global uint* marks = s->map + (size_t)s->group * s->control->words_a_group;
    uint first_missing = UINT_MAX;
    bool has_any = false;
    for (uint bit = span.w + offset, end = bit + bytes; bit < end; bit = (bit | 31) + 1) {
        const uint mask = (UINT_MAX >> (32 - min(end - bit, 32 - bit % 32))) << bit % 32;
        uint marked = marks[bit / 32] & mask;
        if (marked != mask) marked = atomic_or(marks + bit / 32, how & KDB_WRITES ? mask : 0) & mask;
        has_any |= marked != 0;
        if (marked != mask) first_missing = min(first_missing, (bit & ~31u) + 31 - clz((mask ^ marked) & -(mask ^ marked)));
    }
    if ((how & KDB_READS) && first_missing != UINT_MAX && !(has_any && (how & KDB_PARTLY)))
        kdb_fault(s, site, KDB_UNWRITTEN, span.z & KDB_NUMBER, first_missing - span.w, span.y, 0, 0);
}

KDB_RARE size_t kdb_reach_slowly(kdb_State* s, uint site, size_t at, kdb_Span span, ulong skipped, ulong bytes, uint alignment, uint how) {
    global kdb_Control* control = s->control;
    const ulong offset = at + skipped - span.x;
    const bool is_outside = bytes > span.y || offset > span.y - bytes;
    if (is_outside || at % alignment != 0) {
        const bool goes_on = !is_outside && control->forgives_alignment && alignment < 16;
        if (!goes_on || KDB_FAULTS) kdb_fault(s, site, is_outside ? KDB_OUTSIDE_ARRAY : KDB_MISALIGNED, span.z & KDB_NUMBER, offset, span.y, is_outside ? bytes : alignment, how);
        if (!goes_on) {
            ++s->strays;
            const bool takes_scratch = (span.z & KDB_GLOBAL) && skipped + bytes <= sizeof control->scratch;
            return takes_scratch ? (size_t)control->scratch : is_outside ? span.x : at - at % alignment;
        }
    }
    if (KDB_FAULTS && (span.z & KDB_LOCAL)) kdb_reach_local(s, site, span, offset, bytes, how);
    if (KDB_TRACE && (span.z & KDB_PICTURE) && (how & KDB_READS)) kdb_note(s, site, KDB_READ_BYTES, span.z & KDB_NUMBER, offset, bytes, 0, 0);
    if ((span.z & KDB_TARGET) && (how & KDB_WRITES) && control->pitch != 0 && offset >= control->offset) {
        const ulong place = (offset - control->offset) % control->plane, column = place % control->pitch;
        kdb_wrote(s, site, column / control->step, place / control->pitch, (column % control->step + bytes - 1) / control->step + 1);
    }
    return at;
}

KDB_INLINE size_t kdb_reach(kdb_State* s, uint site, size_t at, kdb_Span span, ulong skipped, ulong bytes, uint alignment, uint how) {
    const uint noted = KDB_FAULTS ? KDB_LOCAL : (how & KDB_WRITES ? KDB_TARGET : 0) | (how & KDB_READS ? KDB_PICTURE : 0);
    const bool is_plain = bytes <= span.y & at + skipped - span.x <= span.y - bytes & at % alignment == 0 & (span.z & noted) == 0;
    return is_plain ? at : kdb_reach_slowly(s, site, at, span, skipped, bytes, alignment, how);
}

// Images.

KDB_RARE bool kdb_is_inside(kdb_State* s, uint site, kdb_Span image, uint how, int4 at, int4 size) {
    const bool is_inside = at.x >= 0 && at.y >= 0 && at.z >= 0 && at.x < size.x && at.y < size.y && at.z < size.z;
    if (!is_inside) kdb_fault(s, site, KDB_OUTSIDE_IMAGE, (image.z & KDB_NUMBER) | how << 16, as_long(at.xy), as_long(size.xy), at.z, size.z);
    return is_inside;
}

KDB_INLINE bool kdb_write(kdb_State* s, uint site, kdb_Span image, int2 at, int2 size, int count) {
    // klens.h drops the lanes that lie beyond the picture.
    if (count > 1 && (at.x >= size.x || at.y >= size.y)) return false;
    if ((uint)at.x >= (uint)size.x || (uint)at.y >= (uint)size.y) return kdb_is_inside(s, site, image, KDB_WRITES, (int4)(at, 0, 0), (int4)(size, 1, 1));
    if (image.z & KDB_TARGET) kdb_wrote(s, site, at.x, at.y, count);
    return true;
}

// `at` is the first pixel of those that are read. Returns whether the read may go ahead.
KDB_RARE bool kdb_read_slowly(kdb_State* s, uint site, kdb_Span image, uint mode, bool as_integers, bool at_integers, int2 at, int2 size) {
    const bool is_linear = mode & KDB_LINEAR, is_normalized = mode & KDB_NORMALIZED, repeats = (mode & KDB_ADDRESSING) >= KDB_REPEAT;
    const int reason = is_linear && as_integers ? 1 : is_linear && at_integers ? 2 : is_normalized && at_integers ? 3 : repeats && !is_normalized ? 4 : 0;
    if (KDB_FAULTS && reason != 0) kdb_fault(s, site, KDB_BAD_SAMPLER, image.z & KDB_NUMBER, reason, 0, 0, 0);
    const int side = is_linear && !at_integers ? 2 : 1;
    if (KDB_TRACE && (image.z & KDB_PICTURE)) {
        const int2 first = (mode & KDB_ADDRESSING) == KDB_REPEAT ? (at % size + size) % size : clamp(at, (int2)(1 - side), size - 1);
        kdb_note(s, site, KDB_READ_PIXELS, image.z & KDB_NUMBER, first.x, first.y, side, 0);
    }
    // Between the first two pixels' centres, a linear read starts at -1.
    return (mode & KDB_ADDRESSING) != 0 || kdb_is_inside(s, site, image, KDB_READS, (int4)(side == 2 && at.x == -1 ? 0 : at.x, side == 2 && at.y == -1 ? 0 : at.y, 0, 0), (int4)(size, 1, 1));
}

KDB_INLINE bool kdb_read(kdb_State* s, uint site, kdb_Span image, kdb_Span sampler, bool as_integers, bool at_integers, int2 at, int2 size) {
    const uint mode = sampler.y == ULONG_MAX ? 2 : sampler.y;
    const bool is_inside = (uint)at.x < (uint)size.x & (uint)at.y < (uint)size.y;
    const bool is_odd = KDB_FAULTS && (mode & (KDB_LINEAR | KDB_NORMALIZED) || (mode & KDB_ADDRESSING) >= KDB_REPEAT);
    const bool is_plain = (is_inside || (mode & KDB_ADDRESSING) != 0) && !is_odd && !(KDB_TRACE && s->traced);
    return is_plain || kdb_read_slowly(s, site, image, mode, as_integers, at_integers, at, size);
}

KDB_INLINE int2 kdb_read_int2(kdb_State* s, uint site, kdb_Span image, kdb_Span sampler, bool as_integers, int2 at, int2 size) {
    return kdb_read(s, site, image, sampler, as_integers, true, at, size) ? at : clamp(at, (int2)(0), size - 1);
}

KDB_INLINE float2 kdb_read_float2(kdb_State* s, uint site, kdb_Span image, kdb_Span sampler, bool as_integers, float2 at, int2 size) {
    const uint mode = sampler.y == ULONG_MAX ? 2 : sampler.y;
    const float2 place = (mode & KDB_NORMALIZED ? at * convert_float2(size) : at) - (mode & KDB_LINEAR ? 0.5f : 0.0f);
    return kdb_read(s, site, image, sampler, as_integers, false, convert_int2_sat(floor(place)), size) ? at : 0.0f;
}

KDB_RARE void kdb_log_lanes(kdb_State* s, uint site, kdb_Span image, int16 x, int16 y, int2 size) {
    const int16 pixels[2] = {(int16)(image.z & KDB_NUMBER), clamp(y, 0, size.y - 1) * size.x + clamp(x, 0, size.x - 1)};
    kdb_append(s, site, KDB_READ_LANES, (const uchar*)pixels + 60, 68);
}
#define kdb_read_lanes(s, ...) ((s)->traced ? kdb_log_lanes(s, __VA_ARGS__) : (void)0)

// NaN and infinity are born where a result is one, and no operand is. Only a work-item's first counts. These go by the bits,
// which no option for fast arithmetic can argue with.

KDB_INLINE bool kdb_is_excused(kdb_State* s) { return s->has_nan || s->choices != 0; }

// Lanes beyond the picture's edge may hold anything.
KDB_INLINE uint kdb_lanes_in_use(kdb_State* s) {
    global const kdb_Control* control = s->control;
    const uint x = s->item % control->items[0] * control->block[0], y = s->item / control->items[0] * control->block[1];
    if (KDB_LANES > 1 && (x >= control->width || y >= control->height)) return 0;
    const uint rest = control->width % KDB_LANES;
    return rest != 0 && x + control->block[0] > control->width ? (1u << rest) - 1 : UINT_MAX;
}

#define KDB_INFINITY(Bits) (Bits)(sizeof(Bits) == 2 ? 0x7c00L : sizeof(Bits) == 4 ? 0x7f800000L : 0x7ff0000000000000L)
#define KDB_ANY_1(test) (test)
#define KDB_ANY_2(test) any(test)
#define KDB_ANY_3(test) any(test)
#define KDB_ANY_4(test) any(test)
#define KDB_ANY_8(test) any(test)
#define KDB_ANY_16(test) (as_ulong2(__builtin_convertvector(test, char16)).x != 0 | as_ulong2(__builtin_convertvector(test, char16)).y != 0)
#define KDB_FOR_FLOATS(T, AllBits, Bits, count)                                                                              \
    KDB_INLINE bool kdb_is_suspect_##T(kdb_State* s, T v) {                                                                  \
        return KDB_ANY_##count((as_##AllBits(v) & KDB_INFINITY(Bits)) == KDB_INFINITY(Bits)) && !kdb_is_excused(s);          \
    }                                                                                                                        \
    KDB_RARE uint2 kdb_classify_##T(T v) {                                                                                   \
        const union { T whole; Bits parts[count]; } both = {v};                                                              \
        uint2 found = 0;                                                                                                     \
        for (int i = 0; i < count; ++i) {                                                                                    \
            const Bits size = both.parts[i] & (Bits)(ULONG_MAX >> (65 - 8 * sizeof(Bits)));                                  \
            found |= (uint2)(size >= KDB_INFINITY(Bits), size > KDB_INFINITY(Bits)) << (uint)i;                              \
        }                                                                                                                    \
        return found;                                                                                                        \
    }                                                                                                                        \
    KDB_RARE void kdb_operand_##T(kdb_State* s, uint site, T v, bool by_component) {                                         \
        const uint2 found = kdb_classify_##T(v);                                                                             \
        s->not_finite |= by_component || found.x == 0 ? found.x : UINT_MAX;                                                  \
        s->not_numbers |= by_component || found.y == 0 ? found.y : UINT_MAX;                                                 \
        kdb_bytes(s, site, KDB_OPERAND, &v, sizeof v);                                                                       \
    }                                                                                                                        \
    KDB_RARE void kdb_result_##T(kdb_State* s, uint site, T v) {                                                             \
        const uint2 found = kdb_classify_##T(v);                                                                             \
        const uint in_use = count == KDB_LANES ? kdb_lanes_in_use(s) : UINT_MAX;                                             \
        const uint born = ((found.x & ~s->not_finite) | (found.y & ~s->not_numbers)) & in_use;                               \
        s->not_finite = s->not_numbers = 0;                                                                                  \
        if (born == 0) return;                                                                                               \
        s->has_nan = true;                                                                                                   \
        kdb_fault(s, site, KDB_BORN, 31 - clz(born & -born), (found.y & born & -born) != 0, 0, 0, 0);                        \
    }
