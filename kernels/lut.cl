#include "klens_colour.h"

// The start of what a @cube argument points at. R, G, B of the curves' entries follow, then of the lattice's.
typedef struct { float from[3], to[3]; } Domain;
typedef struct {
    float curve_size, lattice_size;
    Domain curves, lattice;
} Header;

// The entry below a value, and how far the value is on the way to the next.
typedef struct { lane_int entry; lane share; } Place;

KLENS_INLINE Place place_of(lane value, global const Domain* domain, int channel, float size) {
    const float scale = (size - 1.0f) / (domain->to[channel] - domain->from[channel]);
    const lane position = lane_clamp((value - domain->from[channel]) * scale, 0.0f, size - 1.0f);
    const lane_int entry = lane_to_int(lane_min(position, size - 2.0f));
    const Place place = {entry, position - lane_from_int(entry)};
    return place;
}

KLENS_INLINE lane through_curve(lane value, int channel, global const Header* header, global const float* entries) {
    const Place at = place_of(value, &header->curves, channel, header->curve_size);
    return lane_mix(lane_gather(entries + channel, 3 * at.entry), lane_gather(entries + channel + 3, 3 * at.entry), at.share);
}

KLENS_INLINE Pixels entry_at(global const float* entries, lane_int index) {
    return rgba(lane_gather(entries, index), lane_gather(entries + 1, index), lane_gather(entries + 2, index), 0.0f);
}

// Walks from a cell's darkest corner to its brightest, first along the channel that has the largest share.
KLENS_INLINE Pixels through_lattice(Pixels p, global const Header* header, global const float* entries) {
    const float size = header->lattice_size;
    const Place r = place_of(p.r, &header->lattice, 0, size), g = place_of(p.g, &header->lattice, 1, size),
                b = place_of(p.b, &header->lattice, 2, size);
    const lane_int red = 3, green = red * (int)size, blue = green * (int)size;
    const lane most = lane_max(r.share, lane_max(g.share, b.share)), least = lane_min(r.share, lane_min(g.share, b.share));
    const lane middle = r.share + g.share + b.share - most - least;
    const lane_int first = r.entry * red + g.entry * green + b.entry * blue, last = first + red + green + blue;
    const lane_int second = first + (r.share == most ? red : g.share == most ? green : blue);
    const lane_int third = last - (b.share == least ? blue : g.share == least ? green : red);
    Pixels sum = plus(gray_of(0.0f, p.a), entry_at(entries, first), 1.0f - most);
    sum = plus(sum, entry_at(entries, second), most - middle);
    sum = plus(sum, entry_at(entries, third), middle - least);
    return plus(sum, entry_at(entries, last), least);
}

KLENS_INLINE Pixels graded(Pixels p, global const Header* header, float amount) {
    global const float* entries = (global const float*)(header + 1);
    Pixels q = p;
    if (header->curve_size > 0.0f) {
        q = rgba(through_curve(p.r, 0, header, entries), through_curve(p.g, 1, header, entries), through_curve(p.b, 2, header, entries), p.a);
    }
    if (header->lattice_size > 0.0f) q = through_lattice(q, header, entries + 3 * (int)header->curve_size);
    return amount == 1.0f ? q : plus(p, minus(q, p), amount);
}

/// Grades colours with a look-up table from a .cube file.
///
/// The file may hold a 3D table, which is interpolated in tetrahedra, a 1D table, or a 1D table and then a 3D one.
/// It is applied to the values as they are, clamped to its domain.
//: @category(Tone) @example(file=assets/teal-orange.cube) @reach(0) @keeps_opaque @item(cpu ? 128 : 1, cpu ? 1 : 4) @group(cpu ? 1 : 16, 8)
kernel void lut(Input src, Output dst,
                global const float* file,  //: @cube  The table. With none, nothing changes
                float amount)              //: 1 [0, 1]  How much of the change is applied
{
    MAP_PIXELS(src, dst, graded(p, (global const Header*)file, amount));
}
