// The blur of klens_blur.h in 16-bit integers, where HAS_BYTES. Each direction is off by at most (radius + 1) / 512 of a level.
#if HAS_BYTES
#define MOST_BYTE_RADIUS 18

typedef struct {
    int radius;
    ushort fractions[MOST_BYTE_RADIUS + 1];  // By distance. The centre's has 16 bits, and the others 17.
    ushort line[LINE_LENGTH] __attribute__((aligned(64)));
} ByteBlur;

KLENS_INLINE void begin_byte_blur(ByteBlur* blur, int radius, constant float* weight) {
    const float scale = 0x1p17f * normaliser(radius, weight);
    int rest = 0x10000;
    for (int d = 1; d <= radius; ++d) rest -= blur->fractions[d] = weight[radius + d] * scale + 0.5f;
    blur->fractions[0] = rest < 0xffff ? rest : 0xffff;
    blur->radius = radius;
}

// Each product is truncated, and this makes up for it on average.
KLENS_INLINE Words byte_blur_start(const ByteBlur* blur) { return (Words)(ushort)((blur->radius + 1) / 2); }

// Leaves 128 times the levels in the line.
KLENS_INLINE void blur_byte_columns(ByteBlur* blur, Input src, int y, int radius) {
    const Reach reach = reach_of(src, radius);
    global const uchar* rows[2 * MOST_BYTE_RADIUS + 1];
    for (int t = 0; t <= 2 * radius; ++t) rows[t] = byte_row(src, y + t - radius);
    FOR_EACH_SPAN(reach) {
        Words sum = byte_blur_start(blur) + times_fraction(widened(bytes_at(rows[radius], x)) << 8, blur->fractions[0]);
#pragma unroll 1
        for (int d = 1; d <= radius; ++d)
            sum += times_fraction((widened(bytes_at(rows[radius - d], x)) + widened(bytes_at(rows[radius + d], x))) << 7, blur->fractions[d]);
        *(LooseWords*)IN_LINE(blur->line, x) = sum >> 1;
    }
    EXTEND_LINE(ushort, blur->line, reach);
}

// For store_words().
KLENS_INLINE Words blur_byte_row(const ByteBlur* blur, int x, int radius) {
    const ushort* centre = IN_LINE(blur->line, x);
    Words sum = byte_blur_start(blur) + times_fraction(*(const LooseWords*)centre << 1, blur->fractions[0]);
#pragma unroll 1
    for (int d = 1; d <= radius; ++d) sum += times_fraction(*(const LooseWords*)(centre - d * STEP) + *(const LooseWords*)(centre + d * STEP), blur->fractions[d]);
    return sum;
}
#endif
