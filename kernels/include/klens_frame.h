// Reads and writes the planes of a raw frame. A plane repeats a group of 1, 2 or 4 bytes; its `pattern` names
// each byte's sample in four bits, the first lowest. Patterns are constants, so all of this folds away.
#include "klens.h"

enum { NOTHING, RED, GREEN, BLUE, ALPHA, LEFT_Y, RIGHT_Y, CB, CR, SAMPLE_KINDS };

KLENS_INLINE int group_bytes(int pattern) { return pattern > 0xff ? 4 : pattern > 0xf ? 2 : pattern > 0; }
KLENS_INLINE int sample_in(int pattern, int byte) { return pattern >> 4 * byte & 0xf; }
KLENS_INLINE bool is_chroma(int pattern) { return sample_in(pattern, 0) >= CB && group_bytes(pattern) < 4; }

// Whether LANES groups at `at` can move in one piece. Otherwise they go byte by byte, up to the row's end.
KLENS_INLINE bool moves_whole(global const uchar* at, int bytes, int room) {
    return room >= LANES * bytes && (KLENS_CPU || (size_t)at % bytes == 0);
}

#if KLENS_CPU
#define READ_GROUPS(type, at) KLENS_CONVERT(uint16, KLENS_LOAD(type, (global const type*)(at)))
#define WRITE_GROUPS(type, at, groups) KLENS_STORE(type, (global type*)(at), KLENS_CONVERT(type##16, groups))
#else
#define READ_GROUPS(type, at) (uint)*(global const type*)(at)
#define WRITE_GROUPS(type, at, groups) (*(global type*)(at) = (type)(groups))
#endif

// Sets those of `levels` that the plane has, from its groups `first` and on in a row of `pitch` bytes.
KLENS_INLINE void read_plane(lane* levels, global const uchar* row, int pitch, int first, int pattern) {
    const int bytes = group_bytes(pattern), room = pitch - first * bytes;
    if (bytes == 0) return;
    global const uchar* at = row + first * bytes;
    lane_uint groups;
    if (moves_whole(at, bytes, room)) {
        groups = bytes == 4 ? READ_GROUPS(uint, at) : bytes == 2 ? READ_GROUPS(ushort, at) : READ_GROUPS(uchar, at);
    } else {
        lane_uint partial = 0;
        for (int i = 0; i < LANES * bytes && i < room; ++i) ((uint*)&partial)[i / bytes] |= (uint)at[i] << 8 * (i % bytes);
        groups = partial;
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) levels[sample_in(pattern, i)] = lane_from_int(as_lane_int(groups >> 8 * i & 0xffu));
}

// The other way. The levels must be from 0 to 255, and are truncated.
KLENS_INLINE void write_plane(const lane* levels, global uchar* row, int pitch, int first, int pattern) {
    const int bytes = group_bytes(pattern), room = pitch - first * bytes;
    if (bytes == 0) return;
    global uchar* at = row + first * bytes;
    lane_uint groups = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        if (i < bytes) groups |= as_lane_uint(lane_to_int(levels[sample_in(pattern, i)])) << 8 * i;
    }
    if (!moves_whole(at, bytes, room)) {
        const lane_uint partial = groups;
        for (int i = 0; i < LANES * bytes && i < room; ++i) at[i] = ((const uint*)&partial)[i / bytes] >> 8 * (i % bytes);
    } else if (bytes == 4) {
        WRITE_GROUPS(uint, at, groups);
    } else if (bytes == 2) {
        WRITE_GROUPS(ushort, at, groups);
    } else {
        WRITE_GROUPS(uchar, at, groups);
    }
}
