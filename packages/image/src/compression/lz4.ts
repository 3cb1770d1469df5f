const MIN_MATCH = 4;
/** Below this length, a loop is faster than a call to a native copy. */
const SHORT_COPY = 32;

/** In the worst case, LZ4 input is slightly longer than its output. */
export function getMaxLz4Size(outputSize: number): number {
  return Math.ceil(outputSize * 1.125) + 64;
}

/**
 * Decodes a raw LZ4 block until `output` is full, and returns whether it was filled.
 * With `exact`, the block must end there too.
 */
export function decodeLz4(input: Uint8Array, output: Uint8Array, exact: boolean): boolean {
  const inputEnd = input.length;
  const outputEnd = output.length;
  let read = 0;
  let written = 0;
  while (read < inputEnd) {
    const token = input[read++]!;
    let count = token >> 4;
    for (let more = count === 15; more && read < inputEnd; more = input[read++] === 255)
      count += input[read]!;
    if (count > outputEnd - written) {
      if (exact) return false;
      count = outputEnd - written;
    }
    if (count > inputEnd - read) return false;
    if (count < SHORT_COPY) for (let i = 0; i < count; i++) output[written + i] = input[read + i]!;
    else output.set(input.subarray(read, read + count), written);
    read += count;
    written += count;
    if (written === outputEnd) return !exact || read === inputEnd;

    if (read + 2 > inputEnd) return false;
    const distance = input[read]! | (input[read + 1]! << 8);
    read += 2;
    if (distance === 0 || distance > written) return false;
    count = token & 15;
    for (let more = count === 15; more && read < inputEnd; more = input[read++] === 255)
      count += input[read]!;
    count += MIN_MATCH;
    if (count > outputEnd - written) {
      if (exact) return false;
      count = outputEnd - written;
    }
    const from = written - distance;
    if (count < SHORT_COPY || distance < count)
      for (let i = 0; i < count; i++) output[written + i] = output[from + i]!;
    else output.copyWithin(written, from, from + count);
    written += count;
    if (written === outputEnd && !exact) return true;
  }
  return written === outputEnd;
}
