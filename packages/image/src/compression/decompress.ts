import { formatBytes } from "@smkit/support";
import { alignUp } from "../bytes/fields.ts";
import type { Region } from "../bytes/source.ts";
import { createCorruptError, createTooLargeError } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import type { ImageEntry } from "../types.ts";
import type { Codecs, Decode } from "./codecs.ts";
import { decodeLz4, getMaxLz4Size } from "./lz4.ts";
import { decodeLz4PrefixWithSimd, decodeLz4WithSimd } from "./simd-lz4.ts";
import { listZstdBlockEnds } from "./zstd-blocks.ts";
import { ZSTD_BLOCK, ZstdFrame } from "./zstd.ts";

const FIRST_PREFIX_BYTES = 4096;
const PREFIX_GROWTH_FACTOR = 4;
/** The longest prefix that is decoded. The system commits memory only for the part that is written. */
const SCRATCH_BYTES = 16 * 2 ** 20;

let scratchBuffer: Uint8Array | undefined;
const getScratch = (): Uint8Array => (scratchBuffer ??= new Uint8Array(SCRATCH_BYTES));

function decodeLz4Entry(stored: Region, entry: ImageEntry, isTemporary: boolean): Uint8Array | undefined {
  const view = decodeLz4WithSimd(stored, entry.size);
  if (view !== "unavailable") return isTemporary ? view : view?.slice();
  const output = allocateOutput(entry);
  return decodeLz4(stored.peek(0, stored.size), output, true) ? output : undefined;
}

function decodeLz4Prefix(stored: Region, entry: ImageEntry, length: number): Uint8Array | undefined {
  const view =
    length === entry.size ? decodeLz4WithSimd(stored, length) : decodeLz4PrefixWithSimd(stored, length);
  if (view instanceof Uint8Array) return view;
  const output = getScratch().subarray(0, length);
  return decodeLz4(stored.peek(0, getMaxLz4Size(length)), output, false) ? output : undefined;
}

function decodeZstdEntry(stored: Region, entry: ImageEntry, codecs: Codecs): Uint8Array | undefined {
  if (codecs.zstd) return codecs.zstd(stored, entry.size);
  const output = allocateOutput(entry);
  const frame = new ZstdFrame(stored);
  return frame.read(output) === output.length && frame.isAtEnd() ? output : undefined;
}

function allocateOutput({ size, target, offset }: ImageEntry): Uint8Array {
  try {
    return new Uint8Array(size);
  } catch {
    throw createTooLargeError(
      `the ${target} entry decompresses to ${formatBytes(size)}`,
      "the available memory",
      offset,
    );
  }
}

/** Returns the entry's decompressed code. If `isTemporary`, decompressing another entry may overwrite it. */
export function decompress(
  stored: Region,
  entry: ImageEntry,
  codecs: Codecs,
  isTemporary: boolean = false,
): Uint8Array {
  const size = Math.max(entry.size, stored.size);
  if (entry.compression === undefined) return stored.read(0, stored.size, "an entry");
  if (size > LIMITS.entryBytes) {
    throw createTooLargeError(
      `the ${entry.target} entry decompresses to ${formatBytes(size)}`,
      formatBytes(LIMITS.entryBytes),
      entry.offset,
    );
  }
  const output =
    entry.compression === "lz4"
      ? decodeLz4Entry(stored, entry, isTemporary)
      : decodeZstdEntry(stored, entry, codecs);
  if (output?.length === entry.size) return output;
  throw createCorruptError(
    `the ${entry.target} entry does not decompress to its declared size of ${entry.size} bytes`,
    entry.offset,
  );
}

/** Decodes input prefixes whose number of blocks doubles. A block can hold far less than `ZSTD_BLOCK` bytes. */
function* decodeZstdPrefixes(stored: Region, maxLength: number, decodePrefix: Decode): Generator<Uint8Array> {
  let [length, blockCount] = [0, 0];
  for (const inputEnd of listZstdBlockEnds(stored)) {
    if (length === maxLength) return;
    if (!Number.isInteger(Math.log2(++blockCount)) && inputEnd < stored.size) continue;
    const output = decodePrefix(
      stored.slice(0, inputEnd, "an entry"),
      Math.min(maxLength, blockCount * ZSTD_BLOCK),
    );
    if (!output) return;
    if (output.length < Math.min(FIRST_PREFIX_BYTES, maxLength)) continue;
    // Every multiple of `ZSTD_BLOCK` is yielded, as it is by the portable decoder.
    for (const end = Math.min(output.length, maxLength); length < end;)
      yield output.subarray(0, (length = Math.min(alignUp(length + 1, ZSTD_BLOCK), end)));
  }
}

/**
 * Yields decompressed prefixes of `entry`, of increasing length. Each may alias the shared scratch buffer, and is invalid
 * once another entry is read. On corrupt input it returns without throwing; `decompress` reports the error.
 */
export function* decompressPrefixes(
  stored: Region,
  entry: ImageEntry,
  codecs: Codecs,
): Generator<Uint8Array> {
  if (entry.size > LIMITS.entryBytes) return;
  const maxLength = Math.min(entry.size, SCRATCH_BYTES);
  if (entry.compression === "zstd" && codecs.zstdPrefix)
    return yield* decodeZstdPrefixes(stored, maxLength, codecs.zstdPrefix);
  if (entry.compression === "zstd") {
    const scratch = getScratch();
    // zstd decodes a whole block to give its first byte.
    const frame = new ZstdFrame(stored);
    for (let length = 0; length < maxLength;) {
      const block = scratch.subarray(length, (length = Math.min(length + ZSTD_BLOCK, maxLength)));
      if (frame.read(block) !== block.length) return;
      yield scratch.subarray(0, length);
    }
    return;
  }
  for (
    let requestedLength = FIRST_PREFIX_BYTES;
    requestedLength < PREFIX_GROWTH_FACTOR * maxLength || requestedLength === FIRST_PREFIX_BYTES;
    requestedLength *= PREFIX_GROWTH_FACTOR
  ) {
    const length = Math.min(requestedLength, maxLength);
    const prefix = entry.compression ? decodeLz4Prefix(stored, entry, length) : stored.peek(0, length);
    if (!prefix) return;
    yield prefix;
  }
}
