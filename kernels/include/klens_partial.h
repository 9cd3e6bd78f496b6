// What compare.cl finds in one part of two pictures.
typedef struct {
    float squared;     // The sum of the squared RGB differences.
    float similarity;  // The sum of SSIM over pixels and channels.
    float worst;       // The largest difference,
    uint worst_index;  // and the first pixel that has it.
} Partial;

static inline Partial merged(Partial a, Partial b) {
    a.squared += b.squared;
    a.similarity += b.similarity;
    if (b.worst > a.worst || (b.worst == a.worst && b.worst_index < a.worst_index)) {
        a.worst = b.worst, a.worst_index = b.worst_index;
    }
    return a;
}
