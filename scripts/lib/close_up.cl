/// The part of the sample portrait that the gallery shows.
//: @size(320, 240) @keeps_opaque
kernel void close_up(read_only image2d_t src, write_only image2d_t dst) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(dst, at, read_imagef(src, at + (int2)(48, 4)));
}
