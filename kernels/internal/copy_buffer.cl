/// The floor for any pass that only moves bytes.
//: @group(256, 1)
kernel void copy_buffer(global const uint4* from, global uint4* to) {
    to[get_global_id(0)] = from[get_global_id(0)];
}
