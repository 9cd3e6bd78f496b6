#include "klens_frame.h"
#include "klens_yuv.h"

KLENS_INLINE void write_row(const lane* levels, global uchar* plane, int pitch, int pattern, int row, int chroma_rows) {
    const int y = item_y() + row, step = is_chroma(pattern) ? chroma_rows : 1;
    if (row % step == 0) write_plane(levels, plane + y / step * pitch, pitch, item_x() / 2, pattern);
}

/// Writes a picture as a raw Y'CbCr frame.
//: @item(2, 2) @group(32, cpu ? 1 : 4)
kernel void pack_yuv(Input picture, global uchar* frame,
                     int plane0,       //: 0 @constant
                     int plane1,       //: 0 @constant
                     int plane2,       //: 0 @constant
                     int chroma_rows,  //: 1 @constant
                     int3 offsets, int3 pitches, int matrix, int range)
{
    if (item_x() >= size_of(picture).x) return;
    const Encoding e = encoding_of(matrix, range);
    Block block;
    load_block(&block, picture);
#pragma unroll
    for (int row = 0; row < 2; ++row) {
        if (item_y() + row >= size_of(picture).y) return;
        const Pixels colour = shared_colour(&block, row, chroma_rows);
        lane levels[SAMPLE_KINDS];
        levels[LEFT_Y] = y_of(e, block.at[row][0]), levels[RIGHT_Y] = y_of(e, block.at[row][1]);
        levels[CB] = u_of(e, colour), levels[CR] = v_of(e, colour);
        write_row(levels, frame + offsets.x, pitches.x, plane0, row, chroma_rows);
        write_row(levels, frame + offsets.y, pitches.y, plane1, row, chroma_rows);
        write_row(levels, frame + offsets.z, pitches.z, plane2, row, chroma_rows);
    }
}
