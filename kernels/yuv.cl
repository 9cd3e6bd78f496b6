#include "klens_yuv.h"

enum { CHROMA_444, CHROMA_422, CHROMA_420 };
enum { RESULT, Y, U, V };

/// Shows what a picture loses as 8-bit video: the round trip through Y'CbCr, or one of its planes.
///
/// It computes what klens run does for raw frames; 422 stands for uyvy and yuyv, and 420 for nv12 and i420.
/// Compare the result with the original to see and measure the loss. Alpha is kept.
//: @category(Video colour) @example(chroma=420, view=v) @reach(1) @keeps_opaque @item(2, 2) @group(32, cpu ? 1 : 4)
kernel void yuv(Input src, Output dst,
                int chroma,  //: 422 {444, 422, 420} @specialize  Chroma for each pixel, each pair, or each square of four
                int matrix,  //: bt601 {bt601, bt709, bt2020}  The standard that defines luma
                int range,   //: full {full, limited}  limited keeps Y within 16 to 235, and chroma within 16 to 240
                int view)    //: result {result, y, u, v}  The picture, or one plane's levels as gray
{
    const Encoding e = encoding_of(matrix, range);
    Block block;
    load_block(&block, src);
#pragma unroll
    for (int row = 0; row < 2; ++row) {
        Pixels shown[2];
#pragma unroll
        for (int side = 0; side < 2; ++side) {
            const Pixels p = block.at[row][side];
            const Pixels colour = chroma == CHROMA_444 ? p : shared_colour(&block, row, chroma == CHROMA_420 ? 2 : 1);
            const lane y = y_of(e, p), u = u_of(e, colour), v = v_of(e, colour);
            shown[side] = view == RESULT ? decoded(e, y, u, v) : gray_of((view == Y ? y : view == U ? u : v) * (1.0f / 255.0f), 1.0f);
            shown[side].a = coverage(p);
        }
        store_pairs(dst, item_y() + row, shown[0], shown[1]);
    }
}
