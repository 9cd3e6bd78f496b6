#include "klens_bilateral_tile.h"

/// Smooths within areas of similar colour and keeps the edges between them.
///
/// A neighbour at distance d whose colour differs by c has the weight
/// exp(-d^2 / (2 sigma_space^2)) exp(-c^2 / (2 sigma_range^2)). A flat picture stays exactly flat, and
/// sigma_range=0 changes nothing.
//: @category(Smoothing) @example(sigma_range=0.25)
//: @reach(radius) @keeps_opaque @keeps_gray @item(cpu ? 24 : 1, cpu ? 48 : 4) @group(cpu ? 1 : 32, cpu ? 1 : 8)
kernel void bilateral(Input src, Output dst,
                      int radius,         //: 5 [0, 32] @specialize  How far the window reaches, in pixels
                      float sigma_space,  //: 3 [0.1, 50] @log  How slowly weight falls with distance, in pixels
                      float sigma_range,  //: 0.1 [0, 1]  How different a colour may be and still count
                      int mode,           //: joint {joint, channel} @specialize  joint has a round window and one
                                          //: weight from the sum of the channels' differences, as in OpenCV;
                                          //: channel has a square window and a weight for each channel
                      float space_scale,  //: = -0.5 / log(2) / sigma_space^2
                      float range_scale,  //: = -0.5 / log(2) / max(sigma_range, 1e-12)^2
                      constant float* nearness)  //: [51] = 2^(i * space_scale)
{
    const Window window = window_of(radius, mode, space_scale, range_scale, sigma_range);
    TRY_BILATERAL_TILE(src, dst, window, nearness)
    BILATERAL_ITEM(src, dst, window);
}
