"""Programs to capture, written with PyOpenCL. The first argument names one; each prints a digest of its results."""

import hashlib
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

SOURCE = (Path(__file__).parent / "kernels.cl").read_text()
FLAGS = cl.mem_flags
WIDTH, HEIGHT = 48, 32


class Host:
    def __init__(self, queue_properties: int = 0) -> None:
        devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
        self.context = cl.Context([max(devices, key=lambda device: bool(device.type & cl.device_type.CPU))])
        self.queue = cl.CommandQueue(self.context, properties=queue_properties)
        self.program = cl.Program(self.context, SOURCE).build()

    def buffer(self, numbers: Any, flags: int = 0) -> Any:
        return cl.Buffer(self.context, FLAGS.COPY_HOST_PTR | flags, hostbuf=numbers)

    def add(self, a: Any, total: Any, amount: int, count: int = 64, **more: Any) -> Any:
        return cl.Kernel(self.program, "add")(self.queue, (count,), None, a, total, np.int32(amount), **more)

    def read(self, buffer: Any, kind: Any = np.int32) -> Any:
        numbers = np.empty(buffer.size // np.dtype(kind).itemsize, kind)
        cl.enqueue_copy(self.queue, numbers, buffer)
        return numbers


def counting(count: int = 64) -> Any:
    return np.arange(count, dtype=np.int32)


def show(*results: Any) -> None:
    print(hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest(), flush=True)


def chain() -> None:
    """ramp, a copy, then tone twice; and twice more, on a buffer that the host has rewritten in either way."""
    host = Host()
    first, copy, second, third = (host.buffer(np.zeros(WIDTH * HEIGHT, np.float32)) for _ in range(4))
    size = np.int32(WIDTH), np.int32(HEIGHT)

    def tone(source: Any, target: Any, gain: float) -> None:
        how = np.array((gain, 0), [("gain", "f4"), ("shift", "i4")])
        host.program.tone(host.queue, (WIDTH, HEIGHT), None, source, target, how, *size)

    host.program.ramp(host.queue, (WIDTH, HEIGHT), None, first, *size)
    cl.enqueue_copy(host.queue, copy, first)
    tone(copy, second, 0.5)
    tone(second, third, 1.5)
    host.read(third, np.float32).tofile("result.raw")
    cl.enqueue_copy(host.queue, first, np.ones(WIDTH * HEIGHT, np.float32))
    tone(first, third, 0.25)
    mapped, _ = cl.enqueue_map_buffer(host.queue, second, cl.map_flags.WRITE, 0, (WIDTH * HEIGHT,), np.float32)
    mapped[:] = 0.75
    mapped.base.release(host.queue)
    tone(second, third, 1)
    show(host.read(third, np.float32))


def memory() -> None:
    host = Host()
    whole = host.buffer(counting(1024))
    part = whole.get_sub_region(2048, 256)
    host.add(part, part, 5)
    host.program.overlap(host.queue, (1,), None, whole, part, np.int32(512))
    own = counting()
    shared = cl.Buffer(host.context, FLAGS.USE_HOST_PTR, hostbuf=own)
    hidden = cl.Buffer(host.context, FLAGS.HOST_NO_ACCESS, 256)
    host.add(shared, hidden, 1)
    host.add(hidden, shared, 2, count=16, global_offset=(8,))
    host.program.reverse(host.queue, (64,), (16,), shared, cl.LocalMemory(64), None)

    colours = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
    rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8)
    floats = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    source = cl.Image(host.context, FLAGS.READ_ONLY | FLAGS.COPY_HOST_PTR, rgba, (WIDTH, HEIGHT), hostbuf=colours)
    target = cl.Image(host.context, FLAGS.WRITE_ONLY, rgba, (WIDTH, HEIGHT))
    sampler = cl.Sampler(host.context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
    host.program.shift(host.queue, (WIDTH, HEIGHT), None, source, sampler, target, np.array([3.5, -1.5], np.float32))
    cl.enqueue_copy(host.queue, colours, target, origin=(0, 0), region=(WIDTH, HEIGHT))
    np.save("shifted.npy", colours)

    numbers = np.linspace(0, 1, 64, dtype=np.float32)
    behind = host.buffer(numbers)
    line = cl.Image(host.context, FLAGS.READ_ONLY, floats, (16,), buffer=behind)
    volume = cl.Image(host.context, FLAGS.READ_ONLY | FLAGS.COPY_HOST_PTR, floats, (4, 2, 2), hostbuf=numbers)
    gathered = host.buffer(np.zeros(64, np.float32))
    host.program.gather(host.queue, (16,), None, line, volume, gathered)
    np.save("reversed.npy", host.read(shared))
    show(host.read(whole), host.read(shared), colours, host.read(gathered), np.int32(host.queue.properties))


def adding(amount: int = 1, launches: int = 10, count: int = 64) -> Any:
    host = Host()
    numbers = host.buffer(counting(int(count)))
    for _ in range(int(launches)):
        host.add(numbers, numbers, int(amount), int(count))
    return host.read(numbers)


def loop(launches: int, count: int = 64, status: int = 0) -> None:
    show(adding(1, launches, count))
    sys.exit(int(status))


def noise(launches: int, fresh: str) -> None:
    """Each launch reads 1 MiB that cannot be compressed: the same, or new each time."""
    host = Host()
    total = host.buffer(counting())
    for launch in range(int(launches)):
        numbers = np.random.default_rng(launch if fresh == "fresh" else 0).integers(0, 2**31 - 1, 2**18, np.int32)
        host.add(host.buffer(numbers), total, 0)
    show(host.read(total))


def concurrent() -> None:
    """10 launches in each of a forked child, a child that is started anew, and three threads with a context each."""
    child = multiprocessing.get_context("fork").Process(target=adding)
    cl.get_platforms()
    child.start()
    child.join()
    subprocess.run([sys.executable, __file__, "loop", "10"], check=True)
    results = {}

    def work(amount: int) -> None:
        results[amount] = adding(amount)

    threads = [threading.Thread(target=work, args=(amount,)) for amount in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    show(*(results[amount] for amount in range(3)))


def gated() -> None:
    """Launches that wait for an event which this thread sets later, in a queue that is out of order."""
    host = Host(cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
    numbers = host.buffer(counting())
    gate = cl.UserEvent(host.context)
    last = host.add(numbers, numbers, 2, wait_for=[host.add(numbers, numbers, 1, wait_for=[gate])])
    gate.set_status(cl.command_execution_status.COMPLETE)
    host.add(numbers, numbers, 3, wait_for=[last]).wait()
    host.queue.finish()
    show(host.read(numbers))


def linked() -> None:
    """One header is handed over, and one lies in a folder that is gone afterwards."""
    host = Host()
    folder = Path("headers")
    folder.mkdir()
    (folder / "factor.h").write_text("#define FACTOR 3\n")
    header = cl.Program(host.context, "int scaled(int x);\n")
    helper = cl.Program(host.context, '#include "factor.h"\nint scaled(int x) { return FACTOR * x + BIAS; }\n')
    main = cl.Program(host.context, '#include "scaled.h"\nkernel void scale(global int* n) '
                                    '{ n[get_global_id(0)] = scaled(n[get_global_id(0)]); }\n')
    units = [helper.compile(f"-I {folder} -D BIAS=4"), main.compile(headers=[("scaled.h", header)])]
    numbers = host.buffer(counting())
    cl.link_program(host.context, units).scale(host.queue, (64,), None, numbers)
    (folder / "factor.h").unlink()
    folder.rmdir()
    show(host.read(numbers))


def cached() -> None:
    """It keeps its binary in a file, and builds from source if that is missing or refused."""
    context = cl.Context(Host().context.devices)
    queue = cl.CommandQueue(context)
    cache = Path("own.bin")
    try:
        program = cl.Program(context, context.devices, [cache.read_bytes()]).build()
    except (OSError, cl.Error):
        program = cl.Program(context, "kernel void twice(global int* n) { n[get_global_id(0)] *= 2; }").build()
        cache.write_bytes(program.binaries[0])
    numbers = counting()
    buffer = cl.Buffer(context, FLAGS.COPY_HOST_PTR, hostbuf=numbers)
    program.twice(queue, (64,), None, buffer)
    cl.enqueue_copy(queue, numbers, buffer)
    show(numbers)


def unusual() -> None:
    """A launch on shared virtual memory, one that the driver refuses, and a plain one."""
    host = Host()
    numbers = host.buffer(counting())
    virtual = cl.csvm_empty(host.context, 64, np.int32)
    host.add(numbers, cl.SVM(virtual), 1)
    try:
        host.program.add(host.queue, (64,), (48,), numbers, numbers, np.int32(1))
    except cl.LogicError as error:
        print(error.code)
    host.add(numbers, numbers, 1)
    show(host.read(numbers))


def unrepeatable() -> None:
    host = Host()
    out = host.buffer(counting(4096))
    for seed in 1, 2, 3:
        host.program.remember(host.queue, (4096,), (16,), out, cl.LocalMemory(64), np.uint32(seed))
    host.queue.finish()


def crash() -> None:
    host = Host()
    numbers = host.buffer(counting())
    host.add(numbers, numbers, 1)
    host.program.stray(host.queue, (1,), None, numbers, np.int64(1 << 44))
    host.queue.finish()


def abrupt() -> None:
    """Three launches in each of three queues, each waited for in another way while a fourth is stuck. No exit handler runs."""
    host = Host()
    stuck, *queues = (cl.CommandQueue(host.context) for _ in range(4))
    gate = cl.UserEvent(host.context)
    cl.enqueue_copy(stuck, host.buffer(counting()), host.buffer(counting()), wait_for=[gate])
    for host.queue, how in zip(queues, ("read", "finish", "event")):
        numbers = host.buffer(counting())
        events = [host.add(numbers, numbers, 1) for _ in range(3)]
        if how == "read":
            host.read(numbers)
        elif how == "finish":
            host.queue.finish()
        else:
            events[-1].wait()
    os._exit(0)


def linger() -> None:
    adding(launches=3)
    print(os.getpid(), flush=True)
    time.sleep(100)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
