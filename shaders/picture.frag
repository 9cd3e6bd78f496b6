// Draws one tile. The renderer puts the version line first, and defines as 0 or 1:
//   DIFFERENCE  show how far `picture` is from `other`
//   MAP         `picture` holds amounts, to be shown in the same colours as differences
//   FLOATS      a texture holds linear light, and maybe NaN or infinity
//   DRAFT       take one texel, to be quick
//   PROFILE     the picture has an ICC profile, for which `to_srgb` is the table
//   COLOURS     0, or from 1 the kind of FalseColour, in engine/image/false_colour.hpp
// Shared textures cannot have mipmaps, so minifying happens here.
uniform sampler2D picture;
uniform sampler2D other;
uniform sampler3D to_srgb;
uniform vec2 origin;  // The picture's corner, in pixels from the target's top left.
uniform float scale;
uniform float other_scale;  // Its texels to one of the picture's.
uniform vec2 other_offset;  // Where the picture's corner lies in it.
uniform float gain;
uniform float exposure;  // A factor.
uniform int channel;  // 0 for all, or 1 to 4.
uniform vec2 range;  // Of the false colours.
uniform bool pixel_grid;
layout(origin_upper_left) in vec4 gl_FragCoord;
out vec4 colour;

const vec3 nan_colour = vec3(1.0, 0.0, 1.0);
const vec3 infinity_colour = vec3(0.0, 1.0, 1.0);

vec4 sum = vec4(0.0);  // Premultiplied, so that a transparent texel's colour does not show.
float total = 0.0;
float largest = 0.0;
bool saw_nan = false;
bool saw_infinity = false;

// As heat_colour() in engine/image/display.cpp.
vec3 heat(float t) {
    return t > 0.0 ? clamp(vec3(0.1 + 2.0 * t, 2.0 * t - 0.6, max(0.35 - 0.5 * t, 4.0 * t - 3.0)), 0.0, 1.0) : vec3(0.0);
}

vec3 false_colour(vec3 v) {
#if COLOURS == 4
    float size = length(v.xy), across = 0.8660254 * v.y;
    vec3 along = vec3(v.x, across - 0.5 * v.x, -across - 0.5 * v.x);
    return 1.0 - clamp(0.5 * size - along, 0.0, size) / max(max(range.y, size), 1e-30);
#else
    vec3 share = clamp((v - range.x) / (range.y - range.x), 0.0, 1.0);
    float t = 2.0 * share.r - 1.0;
    return COLOURS == 1 ? share : COLOURS == 2 ? heat(share.r) : 1.0 - abs(t) * (t < 0.0 ? vec3(0.9, 0.8, 0.25) : vec3(0.25, 0.8, 0.9));
#endif
}

void take(ivec2 at, float weight) {
    vec4 texel = texelFetch(picture, at, 0);
#if DIFFERENCE
    // The largest, not the mean: a single wrong pixel stays visible at any zoom.
    ivec2 there = ivec2(floor((vec2(at) + 0.5) * other_scale + other_offset));
    bool covered = all(lessThan(there, textureSize(other, 0))) && all(greaterThanEqual(there, ivec2(0)));
    vec4 second = texelFetch(other, covered ? there : ivec2(0), 0);
    vec4 d = abs(texel - second);
#if FLOATS
    for (int c = 0; c < 4; ++c) {
        bool same = texel[c] == second[c] || (isnan(texel[c]) && isnan(second[c]));
        d[c] = same ? 0.0 : isnan(d[c]) || isinf(d[c]) ? 1.0 : d[c];
    }
#endif
    float most = channel == 0 ? max(max(d.r, d.g), max(d.b, d.a)) : dot(d, vec4(equal(ivec4(channel), ivec4(1, 2, 3, 4))));
    if (weight > 0.0) largest = max(largest, covered ? most : 1.0);
#else
#if FLOATS
    bool nan = any(isnan(texel)), infinite = any(isinf(texel));
    saw_nan = saw_nan || (nan && weight > 0.0);
    saw_infinity = saw_infinity || (infinite && weight > 0.0);
    if (nan || infinite) return;
#endif
    if (MAP == 0 && channel != 0) texel = vec4(vec3(dot(texel, vec4(equal(ivec4(channel), ivec4(1, 2, 3, 4))))), 1.0);
    if (COLOURS != 0) texel = vec4(false_colour(texel.rgb), 1.0);
    float alpha = clamp(texel.a, 0.0, 1.0);
    sum += weight * vec4(texel.rgb * alpha, alpha);
    total += weight;
#endif
}

// Zoomed in, a screen pixel takes the area that it covers, so texels are exact squares. Zoomed out, it
// takes a tent twice its width, which lets little aliasing through.
vec2 weights(vec2 texel, vec2 centre, float footprint) {
    if (footprint > 1.0) return max(1.0 - abs(texel + 0.5 - centre) / footprint, 0.0);
    return max(min(texel + 1.0, centre + 0.5 * footprint) - max(texel, centre - 0.5 * footprint) - 1e-3 * footprint, 0.0);
}

vec3 encode_srgb(vec3 v) {
    return mix(12.92 * v, 1.055 * pow(v, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, v));
}

vec3 shade() {
#if DIFFERENCE || MAP
    return heat(MAP == 1 ? sum.r / total : gain * largest);
#else
    if (saw_nan) return nan_colour;
    if (saw_infinity) return infinity_colour;
    vec3 rgb = sum.a > 0.0 ? max(sum.rgb / sum.a, 0.0) : vec3(0.0);
if (COLOURS != 0) return rgb;
#if FLOATS
    if (channel != 4) rgb = encode_srgb(min(rgb * exposure, 1.0));
#else
    rgb *= exposure;
#endif
#if PROFILE
    float side = float(textureSize(to_srgb, 0).x);
    rgb = texture(to_srgb, (rgb * (side - 1.0) + 0.5) / side).rgb;
#endif
    ivec2 square = ivec2(gl_FragCoord.xy) >> 3;
    return mix(vec3(((square.x ^ square.y) & 1) == 0 ? 0.4 : 0.6), min(rgb, 1.0), sum.a / total);
#endif
}

void main() {
    ivec2 size = textureSize(picture, 0);
    vec2 centre = (gl_FragCoord.xy - origin) / scale;
#if DRAFT
    take(clamp(ivec2(centre), ivec2(0), size - 1), 1.0);
#else
    float footprint = 1.0 / scale;
    float reach = footprint > 1.0 ? footprint - 0.5 : 0.499 * footprint;
    ivec2 first = clamp(ivec2(floor(centre - reach)), ivec2(0), size - 1);
    ivec2 last = clamp(ivec2(floor(centre + reach)), ivec2(0), size - 1);
    for (int y = first.y; y <= last.y; ++y) {
        for (int x = first.x; x <= last.x; ++x) {
            vec2 w = weights(vec2(x, y), centre, footprint);
            take(ivec2(x, y), w.x * w.y);
        }
    }
#endif
    vec3 rgb = shade();
    if (pixel_grid && any(lessThan(fract(centre) * scale, vec2(1.0)))) rgb = mix(rgb, vec3(0.5), 0.25);
    colour = vec4(rgb, 1.0);
}
