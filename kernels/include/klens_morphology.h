// erode and dilate. Before including this, define EXTREME(a, b) for vectors of bytes, and what klens_window.h asks for.
#include "klens_window.h"

#if HAS_BYTES
KLENS_INLINE Bytes extreme(Bytes a, Bytes b) { return EXTREME(a, b); }

KLENS_INLINE Bytes extreme_of_three(global const uchar* row, int x) {
    return extreme(bytes_at(row, x), extreme(bytes_at(row, x - 1), bytes_at(row, x + 1)));
}

// Up to this many windows, one above the other, share a core.
#define MOST_SHARING 32

typedef struct { uchar lines[MOST_SHARING + 1][LINE_LENGTH] __attribute__((aligned(64))); } ByteWindows;
#define LINE_AT(windows, line, x) (*(LooseBytes*)IN_LINE((windows)->lines[line], x))

// Line `to` becomes the extreme of line `from` and rows y and `other`.
KLENS_INLINE void add_rows(ByteWindows* windows, int to, int from, Input src, int y, int other, Reach reach) {
    global const uchar *one = byte_row(src, y), *two = byte_row(src, other);
    FOR_EACH_SPAN(reach) {
        const Bytes own = y == other ? bytes_at(one, x) : extreme(bytes_at(one, x), bytes_at(two, x));
        LINE_AT(windows, to, x) = from < 0 ? own : extreme(own, LINE_AT(windows, from, x));
    }
}

// Line k gets the rows that the window of top + k shares with the first window: van Herk's suffixes.
KLENS_INLINE void begin_windows(ByteWindows* windows, Input src, int top, int count, int radius) {
    const Reach reach = reach_of(src, radius);
    const int first = max(top + count - 1 - radius, 0), last = min(top + radius, src.size.y - 1);
    add_rows(windows, count - 1, -1, src, last, last, reach);
    for (int y = first; y < last; y += 2) add_rows(windows, count - 1, count - 1, src, y, y + 1, reach);
    for (int k = count - 2; k >= 0; --k) add_rows(windows, k, k + 1, src, top + k - radius, top + k - radius, reach);
}

// Adds the rest to line k. Then each of its entries comes to stand for a run of pixels, whose length it returns.
KLENS_INLINE int finish_window(ByteWindows* windows, Input src, int top, int k, int radius) {
    const Reach reach = reach_of(src, radius);
    global const uchar* row = byte_row(src, top + k + radius);
    FOR_EACH_SPAN(reach) {
        const Bytes below = k == 0 ? bytes_at(row, x) : extreme(bytes_at(row, x), LINE_AT(windows, MOST_SHARING, x));
        LINE_AT(windows, MOST_SHARING, x) = below;
        LINE_AT(windows, k, x) = extreme(below, LINE_AT(windows, k, x));
    }
    EXTEND_LINE(uchar, windows->lines[k], reach);
    int run = 1;
    for (; 4 * run < 2 * radius + 1; run *= 4) {
#pragma unroll 1
        for (int x = reach.left & -SPAN; x + 4 * run <= reach.right; x += SPAN)
            LINE_AT(windows, k, x) = extreme(extreme(LINE_AT(windows, k, x), LINE_AT(windows, k, x + run)),
                                             extreme(LINE_AT(windows, k, x + 2 * run), LINE_AT(windows, k, x + 3 * run)));
    }
    return run;
}

// Four runs cover it, and may overlap.
KLENS_INLINE Bytes window_at(ByteWindows* windows, int k, int x, int radius, int run) {
    const int left = x - radius, right = x + radius + 1 - run, step = radius < run ? 0 : run;
    return extreme(extreme(LINE_AT(windows, k, left), LINE_AT(windows, k, left + step)), extreme(LINE_AT(windows, k, right - step), LINE_AT(windows, k, right)));
}

#define TRY_BYTE_WINDOWS(src, dst, radius)                                                                                       \
    if (holds_bytes(src)) {                                                                                                      \
        const int right = block_right(src), bottom = block_bottom(src), sharing = min(2 * radius + 1, MOST_SHARING);             \
        ByteWindows windows;                                                                                                     \
        for (int y = item_y(); y < bottom && radius == 1; ++y) {                                                                 \
            global const uchar *above = byte_row(src, y - 1), *own = byte_row(src, y), *below = byte_row(src, y + 1);            \
            for (int x = item_x(); x < right; x += SPAN)                                                                         \
                store_bytes(dst, x, y, extreme(extreme_of_three(own, x), extreme(extreme_of_three(above, x), extreme_of_three(below, x)))); \
        }                                                                                                                        \
        for (int top = item_y(); top < bottom && radius != 1; top += sharing) {                                                  \
            const int count = min(sharing, bottom - top);                                                                        \
            begin_windows(&windows, src, top, count, radius);                                                                    \
            for (int k = 0; k < count; ++k) {                                                                                    \
                const int run = finish_window(&windows, src, top, k, radius);                                                    \
                for (int x = item_x(); x < right; x += SPAN) store_bytes(dst, x, top + k, window_at(&windows, k, x, radius, run)); \
            }                                                                                                                    \
        }                                                                                                                        \
        return;                                                                                                                  \
    }
#else
#define TRY_BYTE_WINDOWS(src, dst, radius)
#endif
