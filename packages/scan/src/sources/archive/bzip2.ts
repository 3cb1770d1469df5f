import bitIterator, { type Bits } from "unbzip2-stream/lib/bit_iterator.js";
import library from "unbzip2-stream/lib/bzip2.js";
import type { Chunks } from "./chunks.ts";

const MAX_BLOCK_BYTES = 900_000;
/** The decoder cannot wait for input, so a block starts only when more than its compressed size is buffered. */
const LOOKAHEAD_BYTES = 2 * MAX_BLOCK_BYTES;

/** Decodes concatenated bzip2 streams, one block at a time. */
export async function* decodeBzip2Blocks(chunks: Chunks): AsyncGenerator<Uint8Array> {
  // The library keeps its tables in `this`.
  const decoder = Object.create(library) as typeof library;
  const workBuffer = new Int32Array(MAX_BLOCK_BYTES);
  const queue: Uint8Array[] = [];
  let receivedCount = 0;
  let bits: Bits | undefined;
  /** Null between streams. */
  let checksum: number | null = null;

  const takeChunk = (): Uint8Array => {
    if (queue.length > 0) return queue.shift()!;
    throw new Error("unexpected end of bzip2 data");
  };

  function decodeBlock(): Uint8Array {
    bits ??= bitIterator(takeChunk);
    let block = new Uint8Array(MAX_BLOCK_BYTES);
    let length = 0;
    const writeByte = (byte: number): void => {
      if (length === block.length) {
        const grown = new Uint8Array(2 * length);
        grown.set(block);
        block = grown;
      }
      block[length++] = byte;
    };
    try {
      if (checksum === null) decoder.header(bits);
      checksum = decoder.decompress(bits, writeByte, workBuffer, MAX_BLOCK_BYTES, checksum ?? 0);
    } catch (cause) {
      // Most of the library's messages are jokes.
      if ((cause as Error).name !== "Bzip2Error") throw cause;
      throw new Error(`invalid bzip2 data near byte ${bits.bytesRead}`, { cause });
    }
    return block.subarray(0, length);
  }

  const countUnreadBytes = (): number => receivedCount - (bits?.bytesRead ?? 0);
  for await (const chunk of chunks) {
    if (chunk.length > 0) queue.push(chunk);
    for (receivedCount += chunk.length; countUnreadBytes() > LOOKAHEAD_BYTES;) yield decodeBlock();
  }
  while (countUnreadBytes() > 0 || checksum !== null) yield decodeBlock();
}
