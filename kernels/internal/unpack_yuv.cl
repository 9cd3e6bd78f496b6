#include "klens_frame.h"
#include "klens_yuv.h"

KLENS_INLINE void read_row(lane* levels, global const uchar* plane, int pitch, int pattern, int y, int chroma_rows) {
    read_plane(levels, plane + (is_chroma(pattern) ? y / chroma_rows : y) * pitch, pitch, item_x() / 2, pattern);
}

/// Reads a raw Y'CbCr frame. Pixels that share their chroma all get it unchanged.
//: @item(2, 2) @group(32, cpu ? 1 : 4)
kernel void unpack_yuv(global const uchar* frame, Output picture,
                       int plane0,       //: 0 @constant
                       int plane1,       //: 0 @constant
                       int plane2,       //: 0 @constant
                       int chroma_rows,  //: 1 @constant
                       int3 offsets, int3 pitches, int matrix, int range)
{
    if (item_x() >= size_of(picture).x) return;
    const Encoding e = encoding_of(matrix, range);
    for (int y = item_y(); y < item_y() + 2 && y < size_of(picture).y; ++y) {
        lane levels[SAMPLE_KINDS];
        read_row(levels, frame + offsets.x, pitches.x, plane0, y, chroma_rows);
        read_row(levels, frame + offsets.y, pitches.y, plane1, y, chroma_rows);
        read_row(levels, frame + offsets.z, pitches.z, plane2, y, chroma_rows);
        store_pairs(picture, y, decoded(e, levels[LEFT_Y], levels[CB], levels[CR]), decoded(e, levels[RIGHT_Y], levels[CB], levels[CR]));
    }
}
