import { instantiateSimd, isSimdEnabled, type SimdInstance } from "../bytes/simd.ts";
import type { EncodedInput } from "./codecs.ts";
import { getMaxLz4Size } from "./lz4.ts";
import wasm from "./lz4.wat";

const VECTOR_BYTES = 16;
/** The output follows the tables, which have one vector for each distance under 16. */
const OUTPUT_START = VECTOR_BYTES * VECTOR_BYTES;
/** More than one sequence can read or write past the end of the input or the output. */
const PADDING_BYTES = 128;
/** The decoder stops before a sequence that does not fit, so a prefix gets this much more room. */
const PREFIX_MARGIN_BYTES = 1024;
/** WebAssembly memory cannot shrink, so a larger entry gets a memory of its own, which the garbage collector frees. */
const SHARED_MEMORY_BYTES = 32 * 2 ** 20;

type Decoder = SimdInstance<{
  decode(read: number, inputEnd: number, outputStart: number, outputEnd: number): number;
}>;

let sharedDecoder: Decoder | undefined;

function createDecoder(byteCount: number): Decoder | undefined {
  const decoder: Decoder | undefined = instantiateSimd(wasm, byteCount);
  for (let distance = 1; decoder && distance < VECTOR_BYTES; distance++) {
    // The length of the whole repetitions in one vector, and the shuffle that makes them.
    decoder.heap[distance] = VECTOR_BYTES - (VECTOR_BYTES % distance);
    for (let lane = 0; lane < VECTOR_BYTES; lane++)
      decoder.heap[VECTOR_BYTES * distance + lane] = lane % distance;
  }
  return decoder;
}

/** The result of the module's `decode` for a valid block. */
const COMPLETE = -1;

/**
 * Returns the valid output, which is shorter than `outputSize` unless `input` decodes to exactly that size.
 * With `isWholeBlock`, the input overlaps the end of the output, which saves its memory: a sequence
 * exceeds its output by at most one byte in 255, so with that margin the output never reaches unread input.
 */
function runDecoder(
  input: EncodedInput,
  inputSize: number,
  outputSize: number,
  isWholeBlock: boolean,
): Uint8Array | undefined {
  if (!isSimdEnabled()) return undefined;
  const outputEnd = OUTPUT_START + outputSize;
  const overlap = isWholeBlock ? Math.min(outputSize, inputSize - Math.ceil(inputSize / 255)) : 0;
  const inputStart = outputEnd + PADDING_BYTES - overlap;
  const inputEnd = inputStart + inputSize;
  const decoder =
    inputEnd + PADDING_BYTES <= SHARED_MEMORY_BYTES
      ? (sharedDecoder ??= createDecoder(SHARED_MEMORY_BYTES))
      : createDecoder(inputEnd + PADDING_BYTES);
  if (!decoder) return undefined;
  input.readInto(decoder.heap.subarray(inputStart, inputEnd), 0);
  const result = decoder.exports.decode(inputStart, inputEnd, OUTPUT_START, outputEnd);
  return decoder.heap.subarray(
    OUTPUT_START,
    result === COMPLETE ? outputEnd : Math.min(result, outputEnd) - VECTOR_BYTES,
  );
}

/**
 * Decodes an LZ4 block several times as fast as `decodeLz4`, into memory that the next call overwrites.
 * Returns `"unavailable"` without SIMD, and `undefined` if `input` is corrupt.
 */
export function decodeLz4WithSimd(
  input: EncodedInput,
  outputSize: number,
): Uint8Array | "unavailable" | undefined {
  const output = outputSize > 0 && runDecoder(input, input.size, outputSize, true);
  return !output ? "unavailable" : output.length === outputSize ? output : undefined;
}

/** Returns the first `length` bytes of an LZ4 block, or `undefined` if `decodeLz4` must decide what they are. */
export function decodeLz4PrefixWithSimd(input: EncodedInput, length: number): Uint8Array | undefined {
  const outputSize = length + PREFIX_MARGIN_BYTES;
  const output = runDecoder(input, Math.min(input.size, getMaxLz4Size(outputSize)), outputSize, false);
  return output && output.length >= length ? output.subarray(0, length) : undefined;
}
