/** More slices than threads, so that a thread that wakes late delays nothing. */
const SLICE_COUNT = 32;
/** Coprime with `SLICE_COUNT`. Threads then write far apart, and do not fault on the same huge page of a new array. */
const SLICE_STRIDE = 5;
const PAGE_BYTES = 4096;
/** A slice takes microseconds, so a longer wait means that its thread has lost its core. */
const MAX_SPIN_COUNT = 10_000;

// The index of each counter. They are a cache line apart, since different threads poll them.
const UNCLAIMED = 0;
const UNFINISHED = 16;
const COUNTER_BYTES = 128;

/** Copies between two addresses, which may be in the arrays of another thread. */
export type CopyBytes = (destination: number, source: number, byteLength: number) => void;

/** One copy of host memory, in slices that the threads which share `memory` claim one at a time. */
export class CopyJob {
  readonly memory: SharedArrayBuffer;
  readonly #counters: Int32Array<SharedArrayBuffer>;
  /** The destination's address, the source's address and the byte length. */
  readonly #operands: Float64Array;
  readonly #copyBytes: CopyBytes;

  constructor(
    copyBytes: CopyBytes,
    memory: SharedArrayBuffer = new SharedArrayBuffer(COUNTER_BYTES + 3 * 8),
  ) {
    this.#copyBytes = copyBytes;
    this.memory = memory;
    this.#counters = new Int32Array(memory, 0, COUNTER_BYTES / 4);
    this.#operands = new Float64Array(memory, COUNTER_BYTES);
  }

  /** Copies with the help of the other threads, if there are any. No thread accesses the memory after it returns. */
  run(destination: number, source: number, byteLength: number): void {
    const counters = this.#counters;
    this.#operands.set([destination, source, byteLength]);
    Atomics.store(counters, UNFINISHED, SLICE_COUNT);
    Atomics.store(counters, UNCLAIMED, SLICE_COUNT);
    this.wakeThreads();
    this.copyUnclaimedSlices();
    for (let spinCount = 0, count; (count = Atomics.load(counters, UNFINISHED)) > 0; spinCount++) {
      if (spinCount < MAX_SPIN_COUNT) Atomics.pause();
      else Atomics.wait(counters, UNFINISHED, count, 0.05);
    }
  }

  /** Each wake-up is a slow system call, so this wakes one thread, which wakes the others. */
  wakeThreads(): void {
    Atomics.notify(this.#counters, UNCLAIMED, 1);
  }

  copyUnclaimedSlices(): void {
    const counters = this.#counters;
    for (let count; (count = Atomics.load(counters, UNCLAIMED)) > 0;) {
      if (Atomics.compareExchange(counters, UNCLAIMED, count, count - 1) !== count) continue;
      // The operands cannot change until this slice is finished.
      this.#copySlice((count * SLICE_STRIDE) % SLICE_COUNT);
      Atomics.sub(counters, UNFINISHED, 1);
    }
  }

  #copySlice(index: number): void {
    const operands = this.#operands;
    const byteLength = operands[2]!;
    const sliceBytes = Math.ceil(byteLength / SLICE_COUNT / PAGE_BYTES) * PAGE_BYTES;
    const offset = index * sliceBytes;
    if (offset < byteLength)
      this.#copyBytes(
        operands[0]! + offset,
        operands[1]! + offset,
        Math.min(sliceBytes, byteLength - offset),
      );
  }

  /** Waits for a slice: by spinning for `spinMs`, and then asleep. Returns false after `timeoutMs` without one. */
  waitForSlice(spinMs: number, timeoutMs: number): boolean {
    const counters = this.#counters;
    const spinEnd = performance.now() + spinMs;
    do {
      for (let i = 0; i < 32; i++) {
        if (Atomics.load(counters, UNCLAIMED) > 0) return true;
        Atomics.pause();
      }
    } while (performance.now() < spinEnd);
    if (Atomics.wait(counters, UNCLAIMED, 0, timeoutMs) === "timed-out") return false;
    Atomics.notify(counters, UNCLAIMED);
    return true;
  }
}
