import { readSync } from "node:fs";
import type { ByteSource } from "@smkit/image";
import { toPlainBytes } from "../../model/bytes.ts";
import { InputError } from "../../model/errors.ts";

/** Headers are often adjacent, so a small read fetches a block, whose size doubles while reads are sequential. */
const MIN_BLOCK_BYTES = 512;
const MAX_BLOCK_BYTES = 256 * 1024;
/** A read that skips at most this many bytes is still sequential. */
const MAX_GAP_BYTES = 2048;
/** `readSync` takes a 32-bit length. */
const MAX_READ_BYTES = 2 ** 30;
const EMPTY_BLOCK = new Uint8Array();

/** An open file, read by position. All threads share file descriptors, so any thread can create one for the same file. */
export class FileSource implements ByteSource {
  readonly size: number;
  readonly descriptor: number;
  #block: Uint8Array = EMPTY_BLOCK;
  #spareBuffer: Uint8Array | undefined;
  #blockStart = 0;
  #lastReadEnd = 0;

  /** The first read uses `spareBuffer` if it fits, which saves an allocation for each file of a directory. */
  constructor(descriptor: number, size: number, spareBuffer?: Uint8Array) {
    this.#spareBuffer = spareBuffer;
    this.descriptor = descriptor;
    this.size = size;
  }

  read(offset: number, length: number): Uint8Array {
    const blockOffset = offset - this.#blockStart;
    const isSequential = blockOffset >= 0 && offset <= this.#lastReadEnd + MAX_GAP_BYTES;
    this.#lastReadEnd = offset + length;
    if (blockOffset >= 0 && blockOffset + length <= this.#block.length)
      return this.#block.subarray(blockOffset, blockOffset + length);
    const blockSize = isSequential ? Math.min(2 * this.#block.length, MAX_BLOCK_BYTES) : 0;
    const readLength = Math.min(Math.max(length, blockSize, MIN_BLOCK_BYTES), this.size - offset);
    const spare = this.#spareBuffer;
    this.#spareBuffer = undefined;
    const bytes =
      spare && readLength <= spare.length
        ? spare.subarray(0, readLength)
        : toPlainBytes(Buffer.allocUnsafe(readLength));
    this.readInto(bytes, offset);
    if (length > MAX_BLOCK_BYTES) return bytes;
    this.#block = bytes;
    this.#blockStart = offset;
    return length === readLength ? bytes : bytes.subarray(0, length);
  }

  readInto(target: Uint8Array, offset: number): void {
    for (let filled = 0; filled < target.length;) {
      const length = Math.min(target.length - filled, MAX_READ_BYTES);
      const count = readSync(this.descriptor, target, filled, length, offset + filled);
      if (count === 0) {
        const message = `The file ends at byte ${offset + filled}, but its size was ${this.size}. Try again once it is written.`;
        throw new InputError("truncated", message);
      }
      filled += count;
    }
  }
}

export function createBufferSource(bytes: Buffer): ByteSource {
  return { size: bytes.length, read: (offset, length) => bytes.subarray(offset, offset + length) };
}
